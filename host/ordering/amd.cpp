#include <amd.h>

#include <new>

#include "ordering/libraries.hpp"
#include "support/text.hpp"

namespace cholfact {

Permutation amd_ordering(const Graph& graph) {
  if (graph.adjacent.empty()) return identity_permutation(graph.n());
  // The 64-bit version, because AMD's workspace passes 2^31 items well before the graph does.
  const std::vector<Count> adjacent(graph.adjacent.begin(), graph.adjacent.end());
  std::vector<Count> order(graph.n());
  const auto status = amd_l_order(graph.n(), graph.starts<Count>().data(), adjacent.data(),
                                  order.data(), nullptr, nullptr);
  if (status == AMD_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status != AMD_OK) fail(ErrorKind::other, "AMD failed with status ", status);
  return {order.begin(), order.end()};
}

}  // namespace cholfact
