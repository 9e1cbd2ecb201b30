#include "analysis/revision/domains.hpp"

#include <algorithm>

namespace cholfact {

Domains::Domains(const AssemblyTree& earlier, ChangedRows is_changed, Workers& workers)
    : tree_(earlier),
      first_(first_descendants(earlier.fronts)),
      home_(root() + 1, root()),
      is_in_domain_(root() + 1),
      is_open_(root() + 1, 1) {
  first_.push_back(0);
  // Smaller domains are ordered sooner, and larger ones follow a change better.
  const Index most_columns = std::max(earlier.n() / 512, 256);
  for (Index f = root() - 1; f >= 0; --f) {
    const Index end = earlier.fronts[f].first_column + earlier.fronts[f].width;
    is_in_domain_[f] = end - earlier.fronts[first_[f]].first_column <= most_columns;
    home_[f] = is_in_domain_[parent_of(f)] ? home_[parent_of(f)] : f;
  }
  workers.for_each_piece({0, root()}, items_per_task / 16, [&](Range some) {
    for (Index f = some.begin; f < some.end; ++f) {
      const auto has_changed = [&](Index row) { return is_changed[row] != 0; };
      is_open_[f] = std::ranges::any_of(pivots_of(earlier, f), has_changed) ? 1 : 0;
    }
  });
  for (Index f = 0; f < root(); ++f) is_open_[parent_of(f)] |= is_open_[f];
}

}  // namespace cholfact
