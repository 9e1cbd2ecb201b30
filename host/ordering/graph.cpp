#include "ordering/graph.hpp"

#include <numeric>

namespace cholfact {

Permutation identity_permutation(Index n) {
  Permutation permutation(n);
  std::iota(permutation.begin(), permutation.end(), 0);
  return permutation;
}

Permutation inverse(const Permutation& permutation) {
  Permutation result(permutation.size());
  for (Index k = 0; k < std::ssize(permutation); ++k) result[permutation[k]] = k;
  return result;
}

Graph::Graph(const SymmetricMatrix& a) : n(a.n), start(Count{a.n} + 1) {
  const auto for_each_arc = [&](const auto& visit) {
    for (Index j = 0; j < n; ++j) {
      for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p) {
        if (a.rows[p] == j) continue;
        visit(a.rows[p], j);
        visit(j, a.rows[p]);
      }
    }
  };
  for_each_arc([&](Index from, Index /*to*/) { ++start[from + 1]; });
  std::partial_sum(start.begin(), start.end(), start.begin());
  adjacent.resize(start.back());
  std::vector<Count> next = start;
  for_each_arc([&](Index from, Index to) { adjacent[next[from]++] = to; });
}

}  // namespace cholfact
