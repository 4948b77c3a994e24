#include "interface.h"

uint64_t yield_checksum(const std::vector<uint32_t>& cells, uint32_t side,
                        const std::vector<Plot>& plots) {
  uint64_t checksum = 0;
  for (const Plot& plot : plots) {
    uint64_t yield = 0;
    for (uint32_t row = plot.top; row < plot.bottom; row++) {
      for (uint32_t column = plot.left; column < plot.right; column++) {
        yield += cells[row * side + column];
      }
    }
    checksum = checksum * 31 + yield;
  }
  return checksum;
}
