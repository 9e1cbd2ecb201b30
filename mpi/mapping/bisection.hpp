#pragma once

#include <utility>
#include <vector>

#include "cholfact/types.hpp"

namespace cholfact::mpi {

struct Subtree {
  double work = 0;
  Index root = 0;

  bool operator<(const Subtree& other) const {
    return std::pair(work, root) < std::pair(other.work, other.root);
  }
};

/// Subtrees and ranks, each in two parts.
struct Bisection {
  std::vector<Subtree> first;
  std::vector<Subtree> second;
  int first_ranks = 0;
  /// The work for each rank in the busier part.
  double time = 0;
};

/// Gives half of at least two ranks the subtrees that come nearest to their share of the work. If
/// no choice comes near, the ranks are divided in proportion to the work instead. A lone subtree
/// cannot be divided, and gets one rank.
Bisection bisect(std::vector<Subtree> subtrees, int ranks);

}  // namespace cholfact::mpi
