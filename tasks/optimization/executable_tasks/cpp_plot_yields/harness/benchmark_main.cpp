#include "interface.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static uint64_t generator;

static uint32_t draw(uint32_t bound) {
  generator = generator * 6364136223846793005ULL + 1442695040888963407ULL;
  return (uint32_t)((generator >> 33) % bound);
}

int main(void) {
  const char* given = getenv("EVALKIT_SEED");
  generator = given ? strtoull(given, NULL, 10) : 0;
  const uint32_t side = 300;
  std::vector<uint32_t> cells(side * side);
  for (uint32_t& cell : cells) cell = draw(1000);
  std::vector<Plot> plots(12000);
  for (Plot& plot : plots) {
    plot.top = draw(side);
    plot.left = draw(side);
    plot.bottom = plot.top + 1 + draw(side - plot.top);
    plot.right = plot.left + 1 + draw(side - plot.left);
  }

  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  uint64_t actual = yield_checksum(cells, side, plots);
  clock_gettime(CLOCK_MONOTONIC, &end);
  long long elapsed = (end.tv_sec - start.tv_sec) * 1000000000LL + (end.tv_nsec - start.tv_nsec);
  printf("{\"elapsed_ns\":%lld,\"actual_checksum\":%llu}\n", elapsed, (unsigned long long)actual);
}
