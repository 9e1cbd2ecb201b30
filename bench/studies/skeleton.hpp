#pragma once

#include "runtime/launch.hpp"

namespace cholfact::bench {

/// A kernel that scales a vector, with a thread for each item.
accel::Launch skeleton_launch(double* vector, int size);

}  // namespace cholfact::bench
