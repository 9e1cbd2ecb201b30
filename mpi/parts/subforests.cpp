#include "parts/subforests.hpp"

#include "analysis/symbolic/subtrees.hpp"

namespace cholfact::mpi {

std::vector<Index> extract_subforests(const AssemblyTree& tree, std::span<const Range> ranks_of,
                                      std::span<RankPart> parts) {
  std::vector<std::vector<Index>> fronts_of(parts.size());
  for (Index f = 0; f < tree.front_count(); ++f) {
    if (ranks_of[f].size() > 1) continue;
    fronts_of[ranks_of[f].begin].push_back(f);
    Subforest& subforest = parts[ranks_of[f].begin].subforest;
    const Supernode& front = tree.fronts[f];
    for (Index j = front.first_column; j < front.first_column + front.width; ++j) {
      subforest.global_columns.push_back(j);
      subforest.rows_of_a.push_back(tree.permutation[j]);
    }
  }
  SubtreeCopier copier(tree);
  for (std::size_t rank = 0; rank < parts.size(); ++rank) {
    parts[rank].subforest.tree = copier.copy(fronts_of[rank]);
    parts[rank].subforest.boundary_rows = copier.boundary();
  }
  return copier.local_fronts();
}

}  // namespace cholfact::mpi
