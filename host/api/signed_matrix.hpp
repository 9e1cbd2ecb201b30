#pragma once

#include <optional>

#include "algorithms/signed_solve.hpp"
#include "api/kept_matrix.hpp"

namespace cholfact {

/// What a solver adds to a Problem whose matrix need not be positive definite: the rule for its
/// pivots, its own copy of A to refine against, and the null space. The calls that are not const
/// are collective.
class SignedMatrix {
 public:
  static constexpr double usual_accuracy = 1e-14;

  /// For MatrixType::indefinite.
  [[nodiscard]] static accel_pivot_rule rule_for(Shifts shifts, bool has_signs);

  /// Both must outlive this object.
  SignedMatrix(const Processes& processes, Problem& problem)
      : processes_(processes), problem_(problem), kept_(processes, problem, &pivoting_) {}

  /// One for each of this process's rows, if any process has some.
  void set_signs(std::vector<std::int8_t> signs);
  [[nodiscard]] const std::vector<std::int8_t>& signs() const { return signs_; }
  [[nodiscard]] bool has_signs() const { return pivoting_.rule.enforces_signs != 0; }

  /// For the values that are to be factored.
  [[nodiscard]] const Pivoting* pivoting() const { return &pivoting_; }

  /// The other calls need one of these to have given no bad pivot.
  Pivots factor(StagedValues& values, Shifts shifts);

  /// In place of that, for a factor whose panels have come in. The values lie in host memory.
  void adopt(const Values& values, Shifts shifts, const Pivots& pivots);

  /// Those that were factored, as PatternOperator::entries.
  [[nodiscard]] std::vector<Scalar> entries();

  /// For System::a. It throws an `inaccurate` error once it has delivered all of x.
  void solve(ConstVectors b, Vectors x);
  /// For System::l, l_transposed and d, with a unit diagonal in L.
  void solve_part(System system, ConstView b, View x);

  /// Turns an entry of the factor's diagonal into that of D.
  [[nodiscard]] Scalar pivot_of(Scalar entry) const;
  [[nodiscard]] Inertia inertia_of(const Pivots& pivots) const;
  [[nodiscard]] DenseMatrix null_space();

 private:
  [[nodiscard]] Index rows() const { return problem_.own_rows().rows.size(); }
  [[nodiscard]] bool is_semidefinite() const {
    return problem_.options().matrix_type == MatrixType::semidefinite;
  }
  [[nodiscard]] double accuracy() const;

  void start(Scalar shift, Shifts shifts);
  void prepare_guides(StagedValues& values);
  Pivots factor_once(StagedValues& values);
  Pivots find_null_pivots(StagedValues& values, Pivots pivots);
  void refuse_negative();

  /// Returns the largest backward error.
  double solve_columns(ConstVectors b, Vectors x);

  const Processes& processes_;
  Problem& problem_;
  std::vector<std::int8_t> signs_;
  Pivoting pivoting_;
  Index replaced_ = 0;

  /// These go by this process's rows. The weights are a semidefinite matrix's first guides.
  Array<Scalar> guides_;
  Array<Scalar> weights_;
  Array<Scalar> diagonal_;
  /// The factor's diagonal in the order of elimination, once a solve has needed that.
  std::optional<Array<Scalar>> ordered_diagonal_;
  std::optional<NullSpace> null_space_;

  /// Solves take turns with it.
  KeptMatrix kept_;
  Mutex mutex_;
};

}  // namespace cholfact
