#include "interface.h"

#include <stdlib.h>
#include <string.h>

static int ascending(const void* left, const void* right) {
  uint32_t a = *(const uint32_t*)left, b = *(const uint32_t*)right;
  return (a > b) - (a < b);
}

uint64_t run(const uint32_t* positions, size_t count) {
  uint32_t* sorted = malloc(count * sizeof *sorted);
  memcpy(sorted, positions, count * sizeof *sorted);
  qsort(sorted, count, sizeof *sorted, ascending);
  uint64_t total = 0, before = 0;
  for (size_t i = 0; i < count; i++) {
    total += (uint64_t)sorted[i] * i - before;
    before += sorted[i];
  }
  free(sorted);
  return total;
}
