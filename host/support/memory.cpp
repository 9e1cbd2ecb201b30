#include "support/memory.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>

#include "support/allocator.hpp"
#include "support/cgroups.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

constexpr Count kibibyte = 1 << 10;
constexpr Count mebibyte = 1 << 20;
/// Version 1 of control groups spells "no limit" as a number above this.
constexpr Count unlimited = Count{1} << 62;

/// A control group's pool is its folder's inode number, which is never this.
constexpr std::uint64_t whole_machine = ~std::uint64_t{0};

struct GroupFiles {
  const char* limit;
  const char* usage;
  /// Of the keys in memory.stat that count the groups below too.
  const char* prefix;
};

void add_group(const std::string& folder, const GroupFiles& files,
               std::vector<MemoryLimit>& limits) {
  const Count limit = number_in(folder + files.limit).value_or(unlimited);
  if (limit >= unlimited) return;
  // The usage includes cached files, which the kernel drops before it kills.
  Count used = number_in(folder + files.usage).value_or(0);
  for (const char* cache : {"active_file", "inactive_file"}) {
    used -= number_in(folder + "/memory.stat", text(files.prefix, cache)).value_or(0);
  }
  struct stat status {};
  stat(folder.c_str(), &status);
  limits.push_back({limit - std::max<Count>(used, 0), "the control group's limit", status.st_ino});
}

}  // namespace

std::vector<MemoryLimit> address_limits() {
  std::vector<MemoryLimit> limits;
  const auto add_ulimit = [&](auto resource, const char* usage, const char* name) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= unlimited) return;
    const Count used = number_in("/proc/self/status", usage).value_or(0) * kibibyte;
    limits.push_back({static_cast<Count>(limit.rlim_cur) - used, name});
  };
  add_ulimit(RLIMIT_AS, "VmSize", "ulimit -v");
  add_ulimit(RLIMIT_DATA, "VmData", "ulimit -d");
  return limits;
}

std::vector<MemoryLimit> memory_limits(const std::string& root) {
  std::vector<MemoryLimit> limits = address_limits();
  const std::string machine = root + "/proc/meminfo";
  if (const auto available = number_in(machine, "MemAvailable")) {
    const Count swap = number_in(machine, "SwapFree").value_or(0);
    limits.push_back({(*available + swap) * kibibyte, "the machine", whole_machine});
  }
  for (const std::string& folder : cgroup_folders("memory", root)) {
    add_group(folder, {"/memory.max", "/memory.current", ""}, limits);
    add_group(folder, {"/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_"}, limits);
  }
  return limits;
}

void fail_for_memory(double bytes, std::string_view purpose, const MemoryLimit& limit) {
  fail(ErrorKind::resource, "not enough memory for ", purpose, ": ", std::ceil(bytes / mebibyte),
       " MiB are needed, and ", limit.name, " leaves ",
       std::max<Count>(limit.free_bytes, 0) / mebibyte, " MiB");
}

void require_memory(double bytes, std::string_view purpose) {
  if (bytes < least_checked_bytes) return;
  for (const bool is_final : {false, true}) {
    const std::vector<MemoryLimit> limits = memory_limits();
    const auto tightest = std::ranges::min_element(limits, {}, &MemoryLimit::free_bytes);
    if (tightest == limits.end() || bytes <= static_cast<double>(tightest->free_bytes)) return;
    if (is_final) fail_for_memory(bytes, purpose, *tightest);
    return_freed_memory();
  }
}

}  // namespace cholfact
