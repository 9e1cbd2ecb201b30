#pragma once

#include <functional>

#include "cholfact/solver.hpp"

namespace cholfact {

/// Whether a GPU would make a factor with this many flops.
using IsForGpu = std::function<bool(double flops)>;

/// The size of a factor under some ordering.
struct FactorSize {
  /// A model of the time to factor and solve, in flops.
  [[nodiscard]] double cost() const { return flops + 200 * entries; }

  double flops = 0;
  double entries = 0;
};

/// A further attempt to order a graph.
struct Attempt {
  /// Its time, counted in the arcs that a full search would cover meanwhile.
  double arcs;
  /// The part of the factor's cost that it is likely to save.
  double gain;
};

/// Decides what is worth trying, from the pattern and the kind of processor. Neither a clock nor
/// the number of threads has a say.
class Effort {
 public:
  Effort(const Options& options, IsForGpu is_for_gpu);

  [[nodiscard]] bool is_best() const { return effort_ == OrderingEffort::best; }
  [[nodiscard]] bool pays_for(Attempt attempt, FactorSize so_far) const;

 private:
  OrderingEffort effort_;
  IsForGpu is_for_gpu_;
};

}  // namespace cholfact
