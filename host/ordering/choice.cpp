#include "ordering/choice.hpp"

#include "ordering/libraries.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// METIS takes many times as long as AMD. Below this many flops for each entry of A, no number of
/// factorizations that a user is likely to run would win that time back.
constexpr Count flops_per_entry_worth_metis = 1000;

ChosenOrdering better_of_amd_and_metis(const Graph& graph) {
  Elimination by_amd = eliminate(graph, amd_ordering(graph));
  const Count entries = graph.n + graph.start.back() / 2;
  if (by_amd.flops > flops_per_entry_worth_metis * entries && metis_can_order(graph)) {
    Elimination by_metis = eliminate(graph, metis_ordering(graph));
    if (by_metis.flops < by_amd.flops) return {Ordering::metis, std::move(by_metis)};
  }
  return {Ordering::amd, std::move(by_amd)};
}

}  // namespace

ChosenOrdering choose_ordering(const Graph& graph, const Options& options) {
  const auto ordered_by = [&](const Permutation& permutation) {
    return ChosenOrdering{options.ordering, eliminate(graph, permutation)};
  };
  switch (options.ordering) {
    case Ordering::automatic:
      return better_of_amd_and_metis(graph);
    case Ordering::metis:
      return ordered_by(metis_ordering(graph));
    case Ordering::amd:
      return ordered_by(amd_ordering(graph));
    case Ordering::natural:
      return ordered_by(identity_permutation(graph.n));
    case Ordering::given:
      check_permutation(options.permutation, graph.n);
      return ordered_by(options.permutation);
  }
  fail(ErrorKind::bad_input, "unknown ordering");
}

}  // namespace cholfact
