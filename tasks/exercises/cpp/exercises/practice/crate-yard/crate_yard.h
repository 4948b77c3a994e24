#pragma once

#include <string>
#include <vector>

namespace crate_yard {

class yard {};

}  // namespace crate_yard
