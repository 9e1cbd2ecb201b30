#include "analysis/ordering/choice.hpp"

#include "analysis/ordering/libraries.hpp"
#include "analysis/ordering/partners.hpp"
#include "analysis/ordering/rivals.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// Whether the rows lie in a band that is nearly full, and so small that one thread has factored it
/// before any ordering would be done.
bool is_short_band(Pattern pattern) {
  constexpr double most_cost = 1e9;
  const auto entries = static_cast<double>(pattern.rows.size());
  FactorSize envelope;
  for (Index j = 0, end = 0; j < pattern.n(); ++j) {
    end = std::max(end, 1 + (pattern.column(j).empty() ? j : pattern.column(j).back()));
    const double count = end - j;
    envelope = {envelope.flops + count * count, envelope.entries + count};
    if (envelope.entries > most_fill_of_band * entries || envelope.cost() > most_cost) return false;
  }
  return true;
}

/// Level cuts are of little use in a network.
void dissect(Rivals& rivals, const Effort& effort, bool with_amd) {
  if (rivals.is_mesh()) {
    rivals.add_quick_dissection();
    if (!effort.pays_for(rivals.search_attempt(), rivals.best_size())) return;
  }
  rivals.add_search(with_amd);
}

/// Starts with what is cheapest for the size, and goes on while that pays.
void choose_automatically(Pattern pattern, Rivals& rivals, const Effort& effort) {
  const Count entries = std::ssize(pattern.rows);
  const auto pays_for = [&](double arcs, double gain) {
    return effort.pays_for({arcs, gain}, rivals.best_size());
  };
  if (!effort.is_best() && is_short_band(pattern)) {
    rivals.add_given(Ordering::natural, identity_permutation(pattern.n()));
  } else if (entries <= most_entries_for_amd_alone) {
    rivals.add_library(Ordering::amd, quick_amd_ordering);
    if (pays_for(static_cast<double>(entries) / 2, 0.3)) dissect(rivals, effort, false);
  } else if (rivals.is_mesh()) {
    dissect(rivals, effort, entries <= most_entries_for_amd_on_rows);
  } else {
    rivals.add_search(effort.is_best());
    // AMD may take several times as long as the search, and seldom gains much on it.
    if (!effort.is_best() && pays_for(5 * rivals.search_attempt().arcs, 0.05)) rivals.add_amd();
  }
}

}  // namespace

ChosenOrdering choose_ordering(Pattern pattern, const Options& options, AnalysisRun& run,
                               const IsForGpu& is_for_gpu, const Search& search) {
  const Effort effort(options, is_for_gpu);
  Rivals rivals(pattern, effort, search, run);
  switch (options.ordering) {
    case Ordering::automatic:
      choose_automatically(pattern, rivals, effort);
      break;
    case Ordering::nd:
      dissect(rivals, effort, false);
      break;
    case Ordering::metis:
      rivals.add_library(Ordering::metis, metis_ordering);
      break;
    case Ordering::amd:
      rivals.add_library(Ordering::amd, amd_ordering);
      break;
    case Ordering::natural:
      rivals.add_given(Ordering::natural, identity_permutation(pattern.n()));
      break;
    case Ordering::given:
      check_permutation(options.permutation, pattern.n());
      rivals.add_given(Ordering::given, options.permutation);
      break;
    default:
      fail(ErrorKind::bad_input, "unknown ordering");
  }
  const bool is_dictated =
      options.ordering == Ordering::natural || options.ordering == Ordering::given;
  if (options.matrix_type == MatrixType::indefinite && !is_dictated && lacks_diagonal(pattern))
    rivals.wait_for_partners();
  return std::move(rivals).best();
}

}  // namespace cholfact
