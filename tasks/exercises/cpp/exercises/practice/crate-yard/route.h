#pragma once

#include <string>

namespace crate_yard {

}  // namespace crate_yard
