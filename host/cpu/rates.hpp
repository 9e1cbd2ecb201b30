#pragma once

#include "factor/profile.hpp"
#include "support/thread_pool.hpp"

namespace cholfact {

/// Times products and passes over memory on all of the pool's threads.
Rates measure_rates(ThreadPool& pool);

}  // namespace cholfact
