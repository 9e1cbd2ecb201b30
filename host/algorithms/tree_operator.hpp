#pragma once

#include "algorithms/analysed_pattern.hpp"
#include "support/buffer.hpp"

namespace cholfact {

/// The matrix of a whole tree, which must outlive this object. Values that are kept are used again
/// and again, so it then lists the entries by rows, and allocates for that at the first product.
class TreeOperator final : public PatternOperator {
 public:
  TreeOperator(const AssemblyTree& tree, const Values& values, int threads)
      : PatternOperator(one_process, tree.n(), std::ssize(tree.entry_sources), values.shift,
                        threads),
        tree_(tree),
        values_(values.entries) {}

  void keep(std::span<const Scalar> values) override;
  [[nodiscard]] std::vector<Scalar> entries() const override;
  bool copy_diagonal(std::span<Scalar> diagonal) override;

 private:
  void sum_rows(Term term, const Scalar* x, std::span<DoubleDouble> sums) override;

  void find_diagonal();
  /// Calls visit(row, column, source) for the entries of both triangles, numbered as in A. Each row
  /// has one thread.
  template <class Visit>
  void for_each_entry(const Visit& visit) const;
  void list_rows();

  const AssemblyTree& tree_;
  std::span<const Scalar> values_;
  Buffer copy_;
  Array<Count> diagonal_sources_;
  /// Empty until the rows are listed.
  std::vector<Count> row_start_;
  Array<Index> columns_;
  Array<Count> sources_;
};

}  // namespace cholfact
