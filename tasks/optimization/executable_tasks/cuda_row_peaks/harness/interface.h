#pragma once

// Both pointers are to device memory. The matrix is row after row.
void row_peaks(const int* matrix, int* peaks, int rows, int columns);
