#include "node.hpp"

#include <algorithm>
#include <optional>

#include "support/text.hpp"

namespace cholfact::mpi {

int fair_threads(std::span<const cpu_set_t> allowed, int rank) {
  double share = 0;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    const auto may_use = [core](const cpu_set_t& cores) { return CPU_ISSET(core, &cores) != 0; };
    if (!may_use(allowed[rank])) continue;
    share += 1.0 / static_cast<double>(std::count_if(allowed.begin(), allowed.end(), may_use));
  }
  constexpr double rounding = 1e-9;
  return std::max(1, static_cast<int>(share + rounding));
}

int threads_of_rank(const Communicator& node, const Options& options) {
  cpu_set_t cores{};
  node.together([&] { cores = job_cores(); });
  const int share = fair_threads(node.all_gather(cores), node.rank());
  const int fair = std::min(share, available_cores());
  return options.threads > 0 ? options.threads : threads_from_environment().value_or(fair);
}

void require_shared_memory(std::span<const MemoryLimit> limits,
                           std::span<const MemoryClaim> claims) {
  for (const MemoryLimit& limit : limits) {
    Count bytes = 0;
    int ranks = 0;
    for (const MemoryClaim& claim : claims) {
      if (limit.pool == 0 || std::ranges::count(claim.pools, limit.pool) == 0) continue;
      bytes += claim.bytes;
      ++ranks;
    }
    if (ranks > 1 && bytes > limit.free_bytes) {
      fail_for_memory(static_cast<double>(bytes), text("the factor on ", ranks, " ranks of a node"),
                      limit);
    }
  }
}

void require_node_memory(const Communicator& node, Count bytes) {
  if (node.largest(bytes) * node.size() < least_checked_bytes) return;
  std::vector<MemoryLimit> limits;
  node.together([&] { limits = memory_limits(); });
  MemoryClaim own{bytes};
  for (std::size_t k = 0; k < std::min(limits.size(), own.pools.size()); ++k) {
    own.pools[k] = limits[k].pool;
  }
  require_shared_memory(limits, node.all_gather(own));
}

void share_gpus(const Communicator& node, DeviceChoice& choice, Count memory_limit) {
  std::optional<Device> own;
  node.together([&] { own = choice.claim_gpu(node.rank()); });
  const std::vector<std::optional<Device>> claims = node.all_gather(own);
  if (!own) return;

  const auto is_rival = [&](const auto& claim) { return claim && claim->id == own->id; };
  if (std::count_if(claims.begin(), claims.begin() + node.rank(), is_rival) >= most_ranks_per_gpu) {
    return choice.leave_gpu(text("the GPU already serves ", most_ranks_per_gpu, " ranks"));
  }
  const Count sharers =
      std::min<Count>(std::count_if(claims.begin(), claims.end(), is_rival), most_ranks_per_gpu);
  // A tenth is left for the contexts and the libraries' own memory.
  Count memory = sharers == 1 ? own->memory : own->memory / 10 * 9;
  if (memory_limit > 0) memory = std::min(memory, memory_limit);
  choice.open_gpu(own->number, std::max<Count>(memory / sharers, 1), static_cast<int>(sharers));
}

}  // namespace cholfact::mpi
