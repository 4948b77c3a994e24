#include "crate_yard.h"

#include "route.h"

namespace crate_yard {

}  // namespace crate_yard
