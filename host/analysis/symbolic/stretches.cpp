#include "analysis/symbolic/stretches.hpp"

namespace cholfact {

Stretches::Stretches(std::span<const Index> first, Workers& workers, Index least_shared)
    : workers_(workers) {
  constexpr Index stretches_per_worker = 4;
  const auto n = static_cast<Index>(first.size());
  const Index longest =
      workers.count() == 1 ? n : std::max(n / workers.count() / stretches_per_worker, least_shared);
  for (Index end = n; end > 0; end = stretches_.back().nodes.begin) {
    const bool closed = end - first[end - 1] <= longest;
    const Index begin = closed ? first[end - 1] : end - 1;
    if (stretches_.empty() || stretches_.back().is_closed != closed ||
        stretches_.back().nodes.end - begin > (closed ? longest : longest / 8)) {
      stretches_.push_back({{begin, end}, closed});
    }
    stretches_.back().nodes.begin = begin;
  }
  std::reverse(stretches_.begin(), stretches_.end());
}

}  // namespace cholfact
