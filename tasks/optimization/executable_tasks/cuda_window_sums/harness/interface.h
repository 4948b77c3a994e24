#pragma once

// Both pointers are to device memory. There are count - window + 1 sums.
void window_sums(const int* values, int* sums, int count, int window);
