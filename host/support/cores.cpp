#include "support/cores.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <thread>

#include "support/cgroups.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

constexpr int most_threads = 4096;

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool may_openmp_bind() {
  constexpr std::array names{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"};
  return std::ranges::any_of(names, [](const char* name) { return !variable(name).empty(); });
}

void add_places_of(void* library, cpu_set_t& cores) {
  auto* const place_count = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
  auto* const size_of = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
  auto* const list =
      reinterpret_cast<void (*)(int, int*)>(dlsym(library, "omp_get_place_proc_ids"));
  if (place_count == nullptr || size_of == nullptr || list == nullptr) return;
  std::array<int, CPU_SETSIZE> listed{};
  for (int place = 0; place < place_count(); ++place) {
    const int size = size_of(place);
    if (size > CPU_SETSIZE) continue;
    list(place, listed.data());
    for (int k = 0; k < size; ++k) CPU_SET(listed[k], &cores);
  }
}

/// Python's packages each load an OpenMP of their own, privately, so a symbol alone finds none.
void add_openmp_places(cpu_set_t& cores) {
  struct Found {
    std::array<const char*, 16> paths{};
    std::size_t count = 0;
  } found;
  dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t /*size*/, void* erased) {
        auto& [paths, count] = *static_cast<Found*>(erased);
        for (const char* name : {"libgomp", "libomp", "libiomp"}) {
          if (std::strstr(loaded->dlpi_name, name) == nullptr) continue;
          paths[count++] = loaded->dlpi_name;
          break;
        }
        return count == paths.size() ? 1 : 0;
      },
      &found);
  for (std::size_t k = 0; k < found.count; ++k) {
    void* const library = dlopen(found.paths[k], RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    add_places_of(library, cores);
    dlclose(library);
  }
}

/// Blanks around the number do not matter.
std::optional<int> threads_in(std::string_view field) {
  field.remove_prefix(std::min(field.find_first_not_of(" \t"), field.size()));
  field = field.substr(0, field.find_last_not_of(" \t\r") + 1);
  int threads = 0;
  const auto [stop, error] = std::from_chars(field.data(), field.data() + field.size(), threads);
  const bool is_whole = error == std::errc{} && stop == std::to_address(field.end());
  if (!is_whole || threads < 0 || threads > most_threads) return {};
  return threads;
}

}  // namespace

cpu_set_t job_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) CPU_ZERO(&cores);
  if (may_openmp_bind()) add_openmp_places(cores);
  return cores;
}

int available_cores() {
  // Threads beyond a container's quota would only make the others wait.
  static const std::optional<int> quota = cgroup_cores();
  const cpu_set_t allowed = job_cores();
  int cores = CPU_COUNT(&allowed);
  // The machine has more than a cpu_set_t can hold.
  if (cores == 0) cores = static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, std::min(cores, quota.value_or(cores)));
}

std::optional<int> threads_from_environment() {
  if (const std::string_view own = variable("CHOLFACT_NUM_THREADS"); !own.empty()) {
    const std::optional<int> threads = threads_in(own);
    if (!threads) {
      fail(ErrorKind::bad_input, "CHOLFACT_NUM_THREADS is '", own,
           "', which is not a whole number from 0 to ", most_threads);
    }
    return threads == 0 ? std::nullopt : threads;
  }
  // It may list a number for each level of nesting. A fault in it is for OpenMP to report.
  const std::string_view levels = variable("OMP_NUM_THREADS");
  const std::optional<int> threads = threads_in(levels.substr(0, levels.find(',')));
  return threads == 0 ? std::nullopt : threads;
}

int thread_count(int asked) {
  if (asked > 0) return asked;
  const std::optional<int> wanted = threads_from_environment();
  return wanted ? *wanted : available_cores();
}

}  // namespace cholfact
