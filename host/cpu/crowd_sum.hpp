#pragma once

#include "cpu/front.hpp"

namespace cholfact {

/// What one part of a crowd adds to a sliver of its front's columns. The sums are compensated, so
/// their error does not grow with the crowd. They lie in the worker's own memory, row by row.
template <class Real>
class CrowdSum {
 public:
  CrowdSum(const BasicFrontContext<Real>& context, Index f, Index sliver_number, Index part);

  /// Positions in the front.
  [[nodiscard]] Range columns() const { return columns_; }

  /// For any row from the first of those columns to the end of the front's padding.
  [[nodiscard]] Real operator()(Index i, Index j) const {
    return i < j ? 0 : rows_[i - columns_.begin].sums[j - columns_.begin];
  }

 private:
  void add_update(Crowd::Term term) const;
  void prefetch(std::span<const Crowd::Term> next) const;

  const BasicFrontContext<Real>& context_;
  const AssemblyTree& tree_;
  Range columns_;
  SliverSums<Real>* rows_;
};

}  // namespace cholfact
