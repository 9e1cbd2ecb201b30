#include <amd.h>

#include <array>
#include <cmath>
#include <new>

#include "ordering/libraries.hpp"
#include "support/text.hpp"

namespace cholfact {

namespace {

/// Rows with more than `dense` times the square root of n neighbours come last.
Permutation order_by_amd(const Graph& graph, double dense) {
  if (graph.adjacent.empty()) return identity_permutation(graph.n());
  std::array<double, AMD_CONTROL> control{};
  amd_l_defaults(control.data());
  control[AMD_DENSE] = dense;
  // The 64-bit version, because AMD's workspace passes 2^31 items well before the graph does.
  const std::vector<Count> adjacent(graph.adjacent.begin(), graph.adjacent.end());
  std::vector<Count> order(graph.n());
  const auto status = amd_l_order(graph.n(), graph.starts<Count>().data(), adjacent.data(),
                                  order.data(), control.data(), nullptr);
  if (status == AMD_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status != AMD_OK) fail(ErrorKind::other, "AMD failed with status ", status);
  return {order.begin(), order.end()};
}

}  // namespace

Permutation amd_ordering(const Graph& graph) {
  return order_by_amd(graph, AMD_DEFAULT_DENSE);
}

Permutation quick_amd_ordering(const Graph& graph) {
  // About as long as the rest of AMD's work.
  constexpr double most_scans_per_arc = 100;
  const double root = std::sqrt(std::max(graph.n(), 1));
  const double most = most_sparse_degree(graph);
  double scans = 0;
  for (const Graph::Vertex& vertex : graph.vertices) {
    const double degree = vertex.degree;
    if (degree > most && degree <= AMD_DEFAULT_DENSE * root) scans += degree * degree;
  }
  const bool is_quick = scans <= most_scans_per_arc * static_cast<double>(graph.arcs);
  return order_by_amd(graph, is_quick ? AMD_DEFAULT_DENSE : most / root);
}

}  // namespace cholfact
