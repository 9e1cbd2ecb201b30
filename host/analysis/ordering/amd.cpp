#include <amd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "analysis/ordering/libraries.hpp"

namespace cholfact {
namespace {

enum class Turn : std::uint8_t { first, by_amd, last };

/// The largest degree that AMD is given. Its own limit is higher than ours, and its time grows with
/// the square of a degree, so of the vertices in between it gets as many as it can afford.
double most_degree(const Graph& graph, std::vector<Index> degrees, double ours) {
  const double its_own = std::max(AMD_DEFAULT_DENSE * std::sqrt(graph.n()), ours);
  std::erase_if(degrees, [&](Index degree) { return degree <= ours || degree > its_own; });
  std::ranges::sort(degrees);
  // About as long as the rest of AMD's work, and a tenth of a second.
  double scans = 2 * static_cast<double>(graph.arcs) + 1e6;
  for (const double degree : degrees) {
    scans -= degree * degree;
    if (scans < 0) return degree - 1;
  }
  return its_own;
}

/// Orders the graph as if only the vertices whose turn is AMD's had neighbours.
Permutation order_by_amd(const Graph& graph, const std::vector<Turn>& turns) {
  // The 64-bit version, because AMD's workspace passes 2^31 items well before the graph does. Its
  // inner routine takes the lists as they are, with the room after them that it advises.
  const Count n = graph.n();
  Array<Count> lists(graph.arcs + graph.arcs / 5 + n);
  Array<Count> arrays(9 * n);
  const auto array = [&](Count number) { return arrays.data() + number * n; };
  Count* const starts = array(0);
  Count* const lengths = array(1);
  Count* const order = array(2);
  Count end = 0;
  for (Index v = 0; v < n; ++v) {
    starts[v] = end;
    for (const Index w : graph.neighbours(v)) {
      if (turns[v] == Turn::by_amd && turns[w] == Turn::by_amd) lists[end++] = w;
    }
    lengths[v] = end - starts[v];
  }
  if (end == 0) return identity_permutation(graph.n());

  std::array<double, AMD_CONTROL> control{};
  amd_l_defaults(control.data());
  // It would count dense vertices in their neighbours' first degrees, and order those much worse.
  control[AMD_DENSE] = -1;
  amd_l2(n, starts, lists.data(), lengths, std::ssize(lists), end, array(3), array(4), order,
         array(5), array(6), array(7), array(8), control.data(), nullptr);
  return {order, order + n};
}

/// AMD gets every vertex of up to this degree.
Permutation order_sparing_amd(const Graph& graph, double degree) {
  std::vector<Turn> turns(graph.n(), Turn::by_amd);
  std::vector<Index> degrees = degrees_of(graph);
  if (graph.arcs == 0 || std::ranges::max(degrees) <= degree) {
    return order_by_amd(graph, turns);
  }

  // A hub of leaves need not count as dense.
  Permutation permutation = peel_trees(graph, degrees, 1);
  for (const Index v : permutation) turns[v] = Turn::first;
  const double most = most_degree(graph, degrees, degree);
  for (Index v = 0; v < graph.n(); ++v) {
    if (degrees[v] > most) turns[v] = Turn::last;
  }
  const Permutation order = order_by_amd(graph, turns);
  const auto append = [&](Turn turn) {
    std::ranges::copy_if(order, std::back_inserter(permutation),
                         [&](Index v) { return turns[v] == turn; });
  };
  append(Turn::by_amd);
  const Count first_spared = std::ssize(permutation);
  append(Turn::last);
  std::ranges::sort(permutation.begin() + first_spared, permutation.end(), {},
                    [&](Index v) { return std::pair(degrees[v], v); });
  return permutation;
}

}  // namespace

Permutation amd_ordering(const Graph& graph) {
  return order_sparing_amd(graph, most_sparse_degree(graph.size()));
}

Permutation quick_amd_ordering(const Graph& graph) {
  return order_sparing_amd(
      graph, std::min(most_ordinary_degree(graph.size()), most_sparse_degree(graph.size())));
}

}  // namespace cholfact
