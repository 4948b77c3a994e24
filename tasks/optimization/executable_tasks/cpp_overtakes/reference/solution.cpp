#include "interface.h"

uint64_t count_overtakes(const std::vector<uint32_t>& times) {
  std::vector<uint32_t> tree(65537);
  uint64_t total = 0, started = 0;
  for (uint32_t time : times) {
    total += started++;
    for (uint32_t i = time + 1; i; i &= i - 1) total -= tree[i];
    for (uint32_t i = time + 1; i < tree.size(); i += i & -i) tree[i]++;
  }
  return total;
}
