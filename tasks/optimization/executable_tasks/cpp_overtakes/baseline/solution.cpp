#include "interface.h"

uint64_t count_overtakes(const std::vector<uint32_t>& times) {
  uint64_t total = 0;
  for (size_t later = 0; later < times.size(); later++) {
    for (size_t earlier = 0; earlier < later; earlier++) {
      if (times[later] < times[earlier]) total++;
    }
  }
  return total;
}
