#pragma once

#include "accel/accel.h"

namespace stand_in {

/// Does what queue.h says of an operation, in plain loops. Its arrays lie in host memory.
void perform(const accel_operation& op);

}  // namespace stand_in
