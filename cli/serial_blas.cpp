#include <sched.h>

// As it loads, OpenBLAS starts a thread for each core that the process may use. The solver never
// needs those. Each takes 128 MiB of address space and, if ulimit -v denies that, asks for ever, so
// that the process cannot even exit. While the libraries load, the process thus keeps to one core.
namespace cholfact::cli {
namespace {

cpu_set_t allowed;

void keep_to_one_core(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  const int core = sched_getcpu();
  if (core < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(core, &one);
  sched_setaffinity(0, sizeof one, &one);
}

[[gnu::section(".preinit_array"), gnu::used]] const auto before_libraries = keep_to_one_core;

[[gnu::constructor]] void after_libraries() {
  if (CPU_COUNT(&allowed) > 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace
}  // namespace cholfact::cli
