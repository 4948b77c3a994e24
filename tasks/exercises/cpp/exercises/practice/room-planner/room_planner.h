#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "span_set.h"

namespace room_planner {

struct booking {
    std::string room;
    int start;
};

class planner {};

}  // namespace room_planner
