#include "interface.h"

uint64_t run(const uint32_t* positions, size_t count) {
  uint64_t total = 0;
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < i; j++) {
      uint32_t a = positions[i], b = positions[j];
      total += a > b ? a - b : b - a;
    }
  }
  return total;
}
