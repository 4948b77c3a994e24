#include "interface.h"

uint64_t yield_checksum(const std::vector<uint32_t>& cells, uint32_t side,
                        const std::vector<Plot>& plots) {
  std::vector<uint64_t> sums((side + 1) * (side + 1));
  auto before = [&](uint32_t row, uint32_t column) -> uint64_t& {
    return sums[row * (side + 1) + column];
  };
  for (uint32_t row = 0; row < side; row++) {
    uint64_t along = 0;
    for (uint32_t column = 0; column < side; column++) {
      along += cells[row * side + column];
      before(row + 1, column + 1) = before(row, column + 1) + along;
    }
  }
  uint64_t checksum = 0;
  for (const Plot& plot : plots) {
    checksum = checksum * 31 + before(plot.bottom, plot.right) - before(plot.top, plot.right) -
               before(plot.bottom, plot.left) + before(plot.top, plot.left);
  }
  return checksum;
}
