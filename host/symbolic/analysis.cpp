#include "symbolic/analysis.hpp"

#include "ordering/choice.hpp"

namespace cholfact {
namespace {

/// Ordering needs up to this much for each arc of the graph: the graph, the library's copy of it,
/// and the library's workspace.
constexpr Count ordering_bytes_per_arc = 24;
constexpr Count ordering_bytes_per_row = 128;

}  // namespace

Analysis analyse_pattern(const SymmetricMatrix& a, const Options& options) {
  const auto [method, elimination] = choose_ordering(Graph(a), options);
  Statistics statistics;
  statistics.nnz_l = elimination.nnz_l;
  statistics.flops = elimination.flops;
  statistics.ordering = method;
  statistics.block_size = options.block_size;
  statistics.predicted_bytes =
      ordering_bytes_per_arc * 2 * std::ssize(a.rows) + ordering_bytes_per_row * a.n;
  return {build_assembly_tree(a, find_supernodes(elimination)), statistics};
}

}  // namespace cholfact
