#pragma once

#include <utility>
#include <vector>

namespace room_planner {

class span_set {};

}  // namespace room_planner
