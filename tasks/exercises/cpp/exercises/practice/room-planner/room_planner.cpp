#include "room_planner.h"

namespace room_planner {

}  // namespace room_planner
