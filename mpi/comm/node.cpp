#include "comm/node.hpp"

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

int fair_threads(const Communicator& node) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) CPU_ZERO(&cores);
  return fair_threads(node.all_gather(cores), node.rank());
}

void share_gpus(const Communicator& node, TreeFactor& factor, Count memory_limit) {
  std::optional<Device> own;
  node.together([&] { own = factor.claim_gpu(node.rank()); });
  const std::vector<std::optional<Device>> claims = node.all_gather(own);
  if (!own) return;

  const auto is_rival = [&](const auto& claim) { return claim && claim->id == own->id; };
  if (std::count_if(claims.begin(), claims.begin() + node.rank(), is_rival) >= most_ranks_per_gpu) {
    return factor.give_up_gpu(text("the GPU already serves ", most_ranks_per_gpu, " ranks"));
  }
  const Count sharers =
      std::min<Count>(std::count_if(claims.begin(), claims.end(), is_rival), most_ranks_per_gpu);
  // A tenth is left for the contexts and the libraries' own memory.
  Count memory = sharers == 1 ? own->memory : own->memory / 10 * 9;
  if (memory_limit > 0) memory = std::min(memory, memory_limit);
  factor.open_gpu(own->number, std::max<Count>(memory / sharers, 1));
}

}  // namespace cholfact::mpi
