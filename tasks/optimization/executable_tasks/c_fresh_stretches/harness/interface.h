#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t run(const uint16_t* songs, size_t count);
