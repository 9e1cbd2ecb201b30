#include "analysis/revision/open_order.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "analysis/ordering/dissection/dissection.hpp"
#include "analysis/revision/mending.hpp"

namespace cholfact {

OpenOrderer::OpenOrderer(const OpenPart& part, const Domains& domains, Workers& workers)
    : graph_(part.graph().graph),
      stub_count_(part.stub_count()),
      workers_(workers),
      division_{Array<Index>(graph_.n(), none), 0} {
  std::vector<OpenPart::Place> before(graph_.n());
  for (Index v = 0; v < graph_.n(); ++v) before[v] = part.place_of(v);
  std::vector<Index> homes(graph_.n());
  std::ranges::transform(before, homes.begin(), &OpenPart::Place::home);
  // The neighbours of the changed rows may move too, which gives a separator room to pass them by.
  for (Index v = stub_count_; v < graph_.n(); ++v) {
    if (!before[v].has_changed) continue;
    homes[v] = none;
    for (const Index u : graph_.neighbours(v)) {
      if (u >= stub_count_) homes[u] = none;
    }
  }
  mend_separators(graph_, domains, homes, workers);

  std::vector<Index> part_of_home(domains.root() + 1, none);
  for (Index v = stub_count_; v < graph_.n(); ++v) {
    if (domains.is_open_top(homes[v])) {
      top_.push_back(v);
    } else {
      if (part_of_home[homes[v]] == none) part_of_home[homes[v]] = division_.count++;
      division_.part[v] = part_of_home[homes[v]];
    }
  }
  std::ranges::replace(division_.part, none, division_.count);
  std::ranges::sort(top_, {}, [&](Index v) {
    return std::tuple(homes[v], before[v].home != homes[v], before[v].column, v);
  });
}

Permutation OpenOrderer::by_level_cuts() const {
  const dissection::Parts parts(graph_, division_);
  Permutation order(graph_.n());
  workers_.for_each(division_.count, [&](Index part) {
    const Index first = parts.range_of(part).begin;
    std::ranges::transform(quick_dissection(parts.subgraph(part, workers_), workers_).order,
                           order.begin() + first,
                           [&](Index v) { return parts.vertices()[first + v]; });
  });
  return complete(std::move(order));
}

Permutation OpenOrderer::by_search() const {
  return complete(dissect_parts(graph_, division_, workers_));
}

Permutation OpenOrderer::complete(Permutation order) const {
  const auto top = order.end() - std::ssize(top_);
  std::shift_right(order.begin(), top, stub_count_);
  std::iota(order.begin(), order.begin() + stub_count_, 0);
  std::ranges::copy(top_, top);
  return order;
}

}  // namespace cholfact
