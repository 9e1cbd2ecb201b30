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
  return order_by_amd(graph, most_sparse_degree(graph) / std::sqrt(std::max(graph.n(), 1)));
}

}  // namespace cholfact
