#pragma once

#include <cstdint>
#include <vector>

// The rows from top and the columns from left, up to but without bottom and right.
struct Plot {
  uint32_t top, left, bottom, right;
};

// The cells are row after row, and each is below 1,000.
uint64_t yield_checksum(const std::vector<uint32_t>& cells, uint32_t side,
                        const std::vector<Plot>& plots);
