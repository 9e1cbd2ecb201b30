#pragma once

#include <sched.h>

#include <optional>

// Which cores the job has, and how many threads to run on them.
namespace cholfact {

/// The cores that the calling thread may run on, and all of OpenMP's places if that binds threads.
/// It then keeps the main thread to one place, but chooses them all within a launcher's binding.
cpu_set_t job_cores();

/// The number of those, within a control group's quota.
int available_cores();

/// What CHOLFACT_NUM_THREADS asks for, or else OMP_NUM_THREADS. Throws a bad-input error if the
/// first is no number of threads.
std::optional<int> threads_from_environment();

/// What Options::threads means: 0 leaves it to the environment, and then to the cores.
int thread_count(int asked);

}  // namespace cholfact
