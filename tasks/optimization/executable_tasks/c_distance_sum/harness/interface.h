#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t run(const uint32_t* positions, size_t count);
