#pragma once

#include <memory>
#include <vector>

#include "algorithms/symmetric_operator.hpp"
#include "analysis/symbolic/assembly_tree.hpp"
#include "support/values.hpp"

namespace cholfact {

struct RowAndColumn {
  Index row;
  Index column;
};

/// The matrix of an analysed pattern.
class PatternOperator : public SymmetricOperator {
 public:
  using SymmetricOperator::SymmetricOperator;

  /// Collective. Copies these values, which lie in host memory, in place of those that it had.
  virtual void keep(std::span<const Scalar> values) = 0;

  /// Those of this process's AnalysedPattern::entries.
  [[nodiscard]] virtual std::vector<Scalar> entries() const = 0;
};

/// The entries of A as the analysis has placed them in the fronts, which may be spread over ranks.
/// No other copy of the pattern is kept, so the algorithms work from this one.
class AnalysedPattern {
 public:
  /// Collective. The row of A for each column of L, on the leader.
  [[nodiscard]] virtual Permutation gather_permutation() const = 0;

  /// On the leader, as AssemblyTree::dictated.
  [[nodiscard]] virtual const Permutation& dictated() const = 0;

  /// On the leader, those of the whole tree.
  [[nodiscard]] virtual const std::vector<Supernode>& fronts() const = 0;

  /// This process's entries, numbered as in L.
  [[nodiscard]] virtual std::vector<RowAndColumn> entries() const = 0;

  /// Collective. The leader has a number for each of those, one process's after another's. They go
  /// to the places of the callers' values, and the places that are not read become 0.
  virtual void return_entries(std::span<const Scalar> all, Scalar* callers) const = 0;

  /// Throws a bad-input error that names the first of this process's values which is read, and is
  /// NaN or infinite.
  virtual void check_finite(std::span<const Scalar> values) const = 0;

  /// Collective. The matrix with these values, which lie in host memory and must outlive it.
  [[nodiscard]] virtual std::unique_ptr<PatternOperator> with(const Values& values,
                                                              int threads) const = 0;

 protected:
  ~AnalysedPattern() = default;
};

/// The pattern of a whole matrix's tree, which must outlive this object.
class TreePattern final : public AnalysedPattern {
 public:
  explicit TreePattern(const AssemblyTree& tree) : tree_(tree) {}

  [[nodiscard]] Permutation gather_permutation() const override { return tree_.permutation; }
  [[nodiscard]] const Permutation& dictated() const override { return tree_.dictated; }
  [[nodiscard]] std::vector<RowAndColumn> entries() const override;
  [[nodiscard]] const std::vector<Supernode>& fronts() const override { return tree_.fronts; }
  void return_entries(std::span<const Scalar> all, Scalar* callers) const override;
  void check_finite(std::span<const Scalar> values) const override;
  [[nodiscard]] std::unique_ptr<PatternOperator> with(const Values& values,
                                                      int threads) const override;

 private:
  const AssemblyTree& tree_;
};

}  // namespace cholfact
