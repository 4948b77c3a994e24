#include "interface.h"

#include <stdlib.h>

uint64_t run(const uint16_t* songs, size_t count) {
  size_t* heard_from = calloc(65536, sizeof *heard_from);
  uint64_t total = 0;
  for (size_t first = 0; first < count; first++) {
    for (size_t last = first; last < count && heard_from[songs[last]] != first + 1; last++) {
      heard_from[songs[last]] = first + 1;
      total++;
    }
  }
  free(heard_from);
  return total;
}
