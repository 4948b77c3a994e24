#define _POSIX_C_SOURCE 200809L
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
  enum { COUNT = 9000, ROAD = 1000000 };
  static uint32_t positions[COUNT];
  for (int i = 0; i < COUNT; i++) positions[i] = draw(ROAD);

  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  uint64_t actual = run(positions, COUNT);
  clock_gettime(CLOCK_MONOTONIC, &end);
  long long elapsed = (end.tv_sec - start.tv_sec) * 1000000000LL + (end.tv_nsec - start.tv_nsec);
  printf("{\"elapsed_ns\":%lld,\"actual_checksum\":%llu}\n", elapsed, (unsigned long long)actual);
}
