#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

uint64_t count_overtakes(const std::vector<uint32_t>& times);
