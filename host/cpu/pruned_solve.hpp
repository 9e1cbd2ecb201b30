#pragma once

#include "factor/host_panels.hpp"

namespace cholfact {

/// A solve that visits only the fronts on the paths from some rows to the roots: forward from the
/// entries of b, and backward to the wanted rows. It takes b in *pieces* of neighbouring columns.
///
/// If both are many, it saves more to go forward from the wanted rows too. With E as their unit
/// vectors, E^T A^-1 b is (M^-1 P E)^T S (M^-1 P b).
///
/// J. R. Gilbert, "Predicting structure in sparse matrix computations", SIAM J. Matrix Anal. Appl.
/// 15 (1994).
class PrunedSolve {
 public:
  /// The tree has no boundary. It and b must outlive this object. Without `wanted`, all rows are.
  PrunedSolve(const AssemblyTree& tree, const SparseMatrix& b, const std::vector<Index>* wanted);

  /// Its work over that of a solve that visits every front.
  [[nodiscard]] double share() const { return share_; }

  /// Calls take(i, j, value) for the entries of x that can be other than 0, where i counts the
  /// wanted rows. One thread has each column.
  using Take = std::function<void(Index, Index, Scalar)>;
  void run(const HostPanels& factor, int threads, const Take& take) const;

 private:
  static constexpr Index piece_width = 32;

  struct Piece {
    /// Of b, or among the wanted rows.
    std::vector<Index> columns;
    /// Those on its paths, in increasing order.
    std::vector<Index> fronts;
  };
  class Sweeps;

  [[nodiscard]] Index front_of_row(Index row) const { return front_of_[column_of_[row]]; }
  /// Adds the fronts from this one up to one that is marked, and marks them.
  void climb(Index f, std::vector<Index>& marks, Index mark, std::vector<Index>& fronts) const;
  [[nodiscard]] std::vector<Piece> pieces_of(const SparseMatrix& vectors) const;
  /// The fronts of a piece's backward sweep.
  [[nodiscard]] std::vector<Index> backward_fronts(const Piece& piece) const;
  [[nodiscard]] double entries_in(std::span<const Index> fronts) const;
  void choose_method();

  void run_both_forward(const HostPanels& factor, Workers& workers, const Take& take) const;
  void run_forward_and_back(const HostPanels& factor, const Piece& piece, const Take& take) const;

  const AssemblyTree& tree_;
  const SparseMatrix& b_;
  const std::vector<Index>* wanted_;
  Permutation column_of_;
  std::vector<Index> front_of_;
  std::vector<Index> firsts_;
  std::vector<Piece> pieces_;
  /// E, and the fronts on the paths from all of its rows.
  SparseMatrix units_;
  std::vector<Piece> unit_pieces_;
  std::vector<Index> wanted_fronts_;
  bool goes_forward_twice_ = false;
  double share_ = 1;
};

}  // namespace cholfact
