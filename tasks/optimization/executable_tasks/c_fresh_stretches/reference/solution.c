#include "interface.h"

#include <stdlib.h>

uint64_t run(const uint16_t* songs, size_t count) {
  size_t* after_last_play = calloc(65536, sizeof *after_last_play);
  uint64_t total = 0;
  size_t first = 0;
  for (size_t last = 0; last < count; last++) {
    if (after_last_play[songs[last]] > first) first = after_last_play[songs[last]];
    after_last_play[songs[last]] = last + 1;
    total += last + 1 - first;
  }
  free(after_last_play);
  return total;
}
