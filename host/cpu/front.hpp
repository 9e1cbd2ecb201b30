#pragma once

#include "cpu/block_tasks.hpp"
#include "cpu/front_clocks.hpp"
#include "cpu/kernels.hpp"
#include "cpu/pivot_log.hpp"
#include "factor/assembly.hpp"
#include "support/progress.hpp"
#include "support/values.hpp"

namespace cholfact {

/// What a worker needs to factor its fronts.
template <class Real>
struct BasicFrontContext {
  const AssemblyTree* tree = nullptr;
  const CpuPlan* plan = nullptr;
  const Kernels* kernels = nullptr;
  Values values;
  Real* arena = nullptr;
  /// Within a subtree, its stack holds the update matrices.
  int worker = 0;
  PivotLog* pivots = nullptr;
  /// May be null.
  FrontClocks* clocks = nullptr;
  /// This worker's, for signed fronts that are offloaded.
  Scalar* scratch = nullptr;
  /// For floats: the power of two by which each row and column of P A P^T is multiplied.
  const Scalar* scales = nullptr;

  static constexpr bool is_single = std::is_same_v<Real, float>;

  [[nodiscard]] const FrontKernels<Real>& front_kernels() const { return kernels->front<Real>(); }

  [[nodiscard]] Scalar scale_at(Index f, Index position) const {
    return is_single ? scales[tree->row_at(f, position)] : 1;
  }

  /// What takes A's entry at these positions of a front, with +=.
  [[nodiscard]] decltype(auto) for_a(Real& place, Index f, Index i, Index j) const {
    if constexpr (is_single) {
      return ScaledEntry{&place, scale_at(f, i), scale_at(f, j)};
    } else {
      return place;
    }
  }

  /// As PivotLog::signs_of. Floats have none.
  [[nodiscard]] const Real* signs_of(Index f, Range columns) const {
    if constexpr (is_single) {
      return nullptr;
    } else {
      return pivots->signs_of(f, columns);
    }
  }

  [[nodiscard]] BasicUpdateMatrix<Real> update_of(Index f) const {
    return plan->update_in(arena, f, tree->fronts[f], worker);
  }
};

using FrontContext = BasicFrontContext<Scalar>;

/// Assembles a tiled front from A and its children's update matrices, factors its panel and forms
/// its update matrix.
template <class Real>
void factor_front(const BasicFrontContext<Real>& context, Index f);

/// Does one task's part of that, with the same bits. It waits for the earlier tasks that it needs.
template <class Real>
void factor_block(const BasicFrontContext<Real>& context, const BlockTask& task,
                  Progress& progress);

}  // namespace cholfact
