#pragma once

#include <span>
#include <vector>

#include "cholfact/matrix.hpp"

namespace cholfact {

/// The rows of A in their order of elimination.
using Permutation = std::vector<Index>;

Permutation identity_permutation(Index n);
Permutation inverse(const Permutation& permutation);

/// The pattern of both triangles of a symmetric matrix, without the diagonal. Neighbours increase.
struct Graph {
  explicit Graph(const SymmetricMatrix& a);

  [[nodiscard]] std::span<const Index> neighbours(Index vertex) const {
    return std::span(adjacent).subspan(start[vertex], start[vertex + 1] - start[vertex]);
  }

  Index n;
  std::vector<Count> start;
  std::vector<Index> adjacent;
};

}  // namespace cholfact
