#pragma once

#include "analysis/ordering/dissection/parts.hpp"
#include "analysis/revision/open_part.hpp"

namespace cholfact {

/// Orders the graph of an open part: the stubs, then each domain, and then the top, whose
/// separators it mends. The rows that stay in a front of the top keep their order.
class OpenOrderer {
 public:
  /// The part must outlive this object.
  OpenOrderer(const OpenPart& part, const Domains& domains, Workers& workers);

  /// The two ways to dissect the domains.
  [[nodiscard]] Permutation by_level_cuts() const;
  [[nodiscard]] Permutation by_search() const;

 private:
  /// Takes an order that starts with the domains.
  [[nodiscard]] Permutation complete(Permutation order) const;

  const Graph& graph_;
  Index stub_count_;
  Workers& workers_;
  dissection::Division division_;
  Permutation top_;
};

}  // namespace cholfact
