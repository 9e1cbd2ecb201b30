#include "cholfact/eigen.hpp"

#include <gtest/gtest.h>

#include <Eigen/Cholesky>
#include <Eigen/SparseCholesky>

#include "generators.hpp"
#include "support/scratch.hpp"

namespace cholfact::test {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Sparse = Eigen::SparseMatrix<double>;

/// Both triangles.
Sparse eigen_matrix(const char* spec) {
  const SymmetricMatrix a = matrices::generate(spec);
  const std::vector<int> starts(a.column_start.begin(), a.column_start.end());
  const Eigen::Map<const Sparse> lower(a.n, a.n, starts.back(), starts.data(), a.rows.data(),
                                       a.values.data());
  return lower.selfadjointView<Eigen::Lower>();
}

double distance(const MatrixXd& actual, const MatrixXd& expected) {
  return (actual - expected).norm() / expected.norm();
}

/// In the 1-norm.
double dense_condition(const MatrixXd& a) {
  const MatrixXd inverse = a.llt().solve(MatrixXd::Identity(a.rows(), a.cols()));
  return a.cwiseAbs().colwise().sum().maxCoeff() * inverse.cwiseAbs().colwise().sum().maxCoeff();
}

/// Checks refine, condition and pivots against `dense`, which is what the solver made of `a`. The
/// estimator is exact if the inverse has no negative entry, as a Laplacian's has none.
template <class Solver>
void expect_judges(const Solver& solver, const typename Solver::MatrixType& a,
                   const MatrixXd& dense) {
  const MatrixXd b = MatrixXd::Random(a.rows(), 2);
  MatrixXd x = MatrixXd::Ones(a.rows(), 2);
  EXPECT_GE(solver.refine(a, b, x), 2);
  EXPECT_LE(distance(x, dense.llt().solve(b)), 1e-14);

  const VectorXd scales = dense.diagonal().cwiseSqrt().cwiseInverse();
  const typename Solver::Condition condition = solver.condition(a);
  EXPECT_NEAR(condition.estimate / dense_condition(dense), 1, 1e-13);
  EXPECT_NEAR(condition.scaled / dense_condition(scales.asDiagonal() * dense * scales.asDiagonal()),
              1, 1e-13);

  const MatrixXd ordered = solver.permutationP() * dense * solver.permutationPinv();
  const VectorXd pivots = ordered.llt().matrixLLT().diagonal().cwiseAbs2();
  EXPECT_LE(distance(solver.pivots(), solver.permutationPinv() * pivots), 1e-14);
  EXPECT_EQ(solver.info(), Eigen::Success) << solver.lastErrorMessage();
}

class EigenSolver : public testing::Test {
 protected:
  Sparse a_ = eigen_matrix("laplace3d:5");
  const MatrixXd b_ = MatrixXd::Random(a_.rows(), 3);
  Eigen::SimplicialLLT<Sparse, Eigen::Lower, Eigen::NaturalOrdering<int>> peer_{a_};
};

TEST_F(EigenSolver, ReanalysesAChangedPattern) {
  Sparse a = eigen_matrix("laplace2d:160");
  SupernodalLLT<Sparse> solver(a);
  a.coeffRef(2, 0) = -0.0001;
  solver.reanalyzePattern(a);
  solver.factorize(a);
  const VectorXd b = VectorXd::Ones(a.rows());
  const VectorXd x = solver.solve(b);
  EXPECT_LE(distance(a.selfadjointView<Eigen::Lower>() * x, b), 1e-11);
  solver.reanalyzePattern(Sparse(2, 3));
  EXPECT_EQ(solver.info(), Eigen::InvalidInput);
}

TEST_F(EigenSolver, AnswersAsSimplicialLltDoes) {
  a_.coeffRef(0, 7) = 99;
  ASSERT_FALSE(a_.isCompressed());
  const SupernodalLLT<Sparse> solver(a_);
  ASSERT_EQ(solver.info(), Eigen::Success) << solver.lastErrorMessage();
  const MatrixXd x = peer_.solve(b_);
  EXPECT_LE(distance(solver.solve(b_), x), 1e-14);
  EXPECT_NEAR(solver.determinant() / peer_.determinant(), 1, 1e-12);
  EXPECT_EQ(solver.statistics().nnz_l, Sparse(solver.matrixL()).nonZeros());

  MatrixXd in_place = b_;
  in_place.col(1) = solver.solve(2 * in_place.col(1));
  EXPECT_LE(distance(in_place.col(1), 2 * x.col(1)), 1e-14);
  const Sparse sparse_x = solver.solve(Sparse(b_.sparseView()));
  EXPECT_LE(distance(sparse_x, x), 1e-14);

  MatrixXd by_parts = solver.permutationP() * b_;
  solver.matrixL().solveInPlace(by_parts);
  solver.matrixU().solveInPlace(by_parts);
  EXPECT_LE(distance(solver.permutationPinv() * by_parts, x), 1e-14);
}

TEST_F(EigenSolver, KeepsANaturalOrderAndShiftsAsSimplicialLltDoes) {
  SupernodalLLT<Sparse, Eigen::Lower, Eigen::NaturalOrdering<int>> solver;
  solver.analyzePattern(a_);
  for (const double scale : {1.0, 1.5}) {
    solver.setShift(0.25, scale).factorize(a_);
    peer_.setShift(0.25, scale).factorize(a_);
    EXPECT_LE(distance(Sparse(solver.matrixL()), Sparse(peer_.matrixL())), 1e-14);
  }
}

TEST_F(EigenSolver, TakesRowsWideIndicesAndTheUpperTriangle) {
  using Rows = Eigen::SparseMatrix<double, Eigen::RowMajor, long long>;
  Rows a = a_;
  a.coeffRef(1, 0) = 99;
  const SupernodalLLT<Rows, Eigen::Upper> solver(a);
  EXPECT_LE(distance(solver.solve(b_), peer_.solve(b_)), 1e-14);
  const SupernodalLLT<Sparse, Eigen::Lower | Eigen::Upper> both{Sparse(a)};
  EXPECT_EQ(both.info(), Eigen::InvalidInput);
  EXPECT_NE(both.lastErrorMessage().find("not symmetric"), std::string::npos);
}

TEST_F(EigenSolver, ReportsFailuresThroughInfo) {
  SupernodalLLT<Sparse> solver;
  solver.factorize(a_);
  EXPECT_EQ(solver.info(), Eigen::InvalidInput);
  EXPECT_EQ(solver.compute(Sparse(2, 3)).info(), Eigen::InvalidInput);
  EXPECT_EQ(solver.compute(Sparse(0, 0)).info(), Eigen::Success);
  EXPECT_EQ(solver.compute(Sparse(-a_)).info(), Eigen::NumericalIssue);
  EXPECT_TRUE(MatrixXd(solver.solve(b_)).hasNaN());
  EXPECT_TRUE(std::isnan(solver.logDeterminant()));
  solver.factorize(eigen_matrix("laplace2d:5"));
  EXPECT_EQ(solver.lastErrorMessage(), "the pattern is not the analysed one");
  solver.factorize(a_);
  EXPECT_EQ(solver.info(), Eigen::Success);
  EXPECT_TRUE(MatrixXd(solver.solve(b_ * NAN)).hasNaN());
  EXPECT_EQ(solver.info(), Eigen::InvalidInput);
}

TEST_F(EigenSolver, SharesAnAnalysisAndKeepsItsOwnFactorShiftAndListener) {
  const auto count = [](void* calls, double /*share*/) {
    ++*static_cast<int*>(calls);
    return 0;
  };
  int calls = 0;
  SupernodalLLT<Sparse> solver(eigen_matrix("laplace2d:3"));
  solver.options().on_progress = count;
  solver.options().listener = &calls;
  {
    SupernodalLLT<Sparse> first;
    first.options().ordering = CHOLFACT_ORDER_METIS;
    first.setShift(1).analyzePattern(a_);
    ASSERT_EQ(solver.shareAnalysis(first).info(), Eigen::Success) << solver.lastErrorMessage();
    EXPECT_TRUE(std::isnan(solver.logDeterminant()));
    EXPECT_EQ(solver.statistics().ordering, CHOLFACT_ORDER_METIS);
    EXPECT_EQ(solver.permutationP().indices(), first.permutationP().indices());
    first.factorize(a_);
    EXPECT_EQ(calls, 0);
    solver.factorize(a_);
    EXPECT_GT(calls, 0);
    expect_judges(first, a_, MatrixXd(a_) + MatrixXd::Identity(a_.rows(), a_.cols()));
  }
  expect_judges(solver, a_, a_);
  solver.factorize(eigen_matrix("laplace2d:3"));
  EXPECT_EQ(solver.lastErrorMessage(), "the pattern is not the analysed one");
  solver.shareAnalysis(solver).factorize(a_);
  EXPECT_LE(distance(solver.solve(b_), peer_.solve(b_)), 1e-14);

  EXPECT_EQ(solver.shareAnalysis(SupernodalLLT<Sparse>()).info(), Eigen::InvalidInput);
  solver.factorize(a_);
  EXPECT_NE(solver.lastErrorMessage().find("other solver has no analysis"), std::string::npos);
}

TEST_F(EigenSolver, JudgesTheTriangleThatItFactoredWithTheShiftOfThatTime) {
  using Rows = Eigen::SparseMatrix<double, Eigen::RowMajor, long long>;
  a_.diagonal() += VectorXd::LinSpaced(a_.rows(), 0, 9);
  Rows upper = a_;
  upper.coeffRef(1, 0) = 99;
  Sparse lower = a_;
  lower.coeffRef(0, 7) = 99;
  ASSERT_FALSE(lower.isCompressed());
  for (const double scale : {1.0, 1.5}) {
    MatrixXd dense = a_;
    dense.diagonal() = scale * dense.diagonal().array() + 0.25;
    SupernodalLLT<Rows, Eigen::Upper> by_rows;
    by_rows.setShift(0.25, scale).compute(upper).setShift(7, 3);
    expect_judges(by_rows, upper, dense);
    SupernodalLLT<Sparse> by_columns;
    by_columns.setShift(0.25, scale).compute(lower).setShift(7, 3);
    expect_judges(by_columns, lower, dense);
  }
}

TEST_F(EigenSolver, RefinesVectorsOfAnyLayout) {
  using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  const SupernodalLLT<Sparse> solver(a_);
  const MatrixXd expected = peer_.solve(b_);
  const Eigen::Index n = a_.rows();

  RowMajor by_rows = RowMajor::Zero(n, 3);
  EXPECT_EQ(solver.refine(a_, RowMajor(b_), by_rows, 0), 0);
  EXPECT_EQ(by_rows.norm(), 0);
  EXPECT_EQ(solver.refine(a_, RowMajor(b_), by_rows, 1), 1);
  EXPECT_LE(distance(by_rows, expected), 1e-14);
  solver.refine(a_, 2 * b_.col(2), by_rows.col(1));
  EXPECT_LE(distance(by_rows.col(1), 2 * expected.col(2)), 1e-14);
  EXPECT_LE(distance(by_rows.col(2), expected.col(2)), 1e-14);

  MatrixXd room = MatrixXd::Ones(2 * n + 1, 3);
  Eigen::Map<MatrixXd, 0, Strides> spread(room.data(), n, 3, Strides(room.rows(), 2));
  spread = b_;
  solver.refine(a_, spread, spread);
  EXPECT_LE(distance(spread, expected), 1e-14);
  spread.setOnes();
  EXPECT_EQ(room, MatrixXd::Ones(2 * n + 1, 3));
}

TEST_F(EigenSolver, AFailureToJudgeLeavesTheSolutionAndTheFactor) {
  SupernodalLLT<Sparse> solver;
  MatrixXd x = b_;
  const auto expect_failure = [&](const char* words, Eigen::ComputationInfo info) {
    EXPECT_EQ(solver.info(), info);
    EXPECT_NE(solver.lastErrorMessage().find(words), std::string::npos) << words;
    EXPECT_EQ(x, b_);
  };
  const auto expect_no_factor = [&](const Sparse& a, const char* words,
                                    Eigen::ComputationInfo info) {
    EXPECT_TRUE(solver.pivots().array().isNaN().all());
    expect_failure(words, info);
    EXPECT_EQ(solver.refine(a, b_, x), 0);
    EXPECT_TRUE(std::isnan(solver.condition(a).estimate));
    expect_failure(words, info);
  };
  expect_no_factor(a_, "no factor", Eigen::InvalidInput);
  solver.analyzePattern(a_);
  expect_no_factor(a_, "no factor", Eigen::InvalidInput);
  solver.factorize(-a_);
  expect_no_factor(-a_, "not positive definite", Eigen::NumericalIssue);

  const auto expect_refusal = [&](const char* words, int steps) {
    EXPECT_EQ(steps, 0);
    expect_failure(words, Eigen::InvalidInput);
    EXPECT_LE(distance(solver.solve(b_), peer_.solve(b_)), 1e-14);
    solver.factorize(a_);
  };
  const Sparse lower = a_.triangularView<Eigen::Lower>();
  solver.factorize(a_);
  expect_refusal("not the analysed one", solver.refine(lower, b_, x));
  expect_refusal("number of rows", solver.refine(a_, b_.topRows(5), x));
  expect_refusal("number of rows", solver.refine(a_, b_, x.topRows(5)));
  expect_refusal("number of columns", solver.refine(a_, b_.col(0), x));
  expect_refusal("most_steps", solver.refine(a_, b_, x, -1));
  expect_refusal("NaN", solver.refine(a_, b_ * NAN, x));
  EXPECT_TRUE(std::isnan(solver.condition(lower).scaled));
  expect_failure("not the analysed one", Eigen::InvalidInput);
}

TEST_F(EigenSolver, LdltTakesThePlaceOfSimplicialLdlt) {
  using Natural = Eigen::NaturalOrdering<int>;
  Eigen::SimplicialLDLT<Sparse, Eigen::Upper, Natural> theirs;
  SupernodalLDLT<Sparse, Eigen::Upper, Natural> ours;
  theirs.setShift(-2.1).compute(a_);
  ours.setShift(-2.1).compute(a_);
  const MatrixXd b = MatrixXd::Random(a_.rows(), 2);
  EXPECT_LE(distance(ours.solve(b), theirs.solve(b)), 1e-11);
  EXPECT_LE(distance(ours.matrixL().solve(b), theirs.matrixL().solve(b)), 1e-11);
  const auto l = ours.matrixL();
  const auto their_l = theirs.matrixL();
  EXPECT_LE(distance(l.nestedExpression(), their_l.nestedExpression()), 1e-11);
  EXPECT_LE(distance(ours.vectorD(), theirs.vectorD()), 1e-11);
  EXPECT_NEAR(ours.determinant() / theirs.determinant(), 1, 1e-11);
  EXPECT_EQ(ours.inertia().negative, (theirs.vectorD().array() < 0).count());

  SupernodalLDLT<Sparse> ordered(a_);
  ordered.setSigns(Eigen::VectorXi::Constant(a_.rows(), -1)).factorizeShifted(a_, 0, -13);
  const MatrixXd y = ordered.vectorD().cwiseInverse().asDiagonal() *
                     ordered.matrixL().solve(ordered.permutationP() * b);
  const MatrixXd x = ordered.permutationPinv() * ordered.matrixU().solve(y);
  EXPECT_LE(distance(a_ * x - 13 * x, b), 1e-14);
}

TEST_F(EigenSolver, LdltFindsANullSpaceAndSaysWhenThereIsNoSolution) {
  const VectorXd ones = VectorXd::Ones(a_.rows());
  a_.diagonal() -= VectorXd(a_ * ones);
  SupernodalLDLT<Sparse> solver;
  solver.options().matrix_type = CHOLFACT_SEMIDEFINITE;
  EXPECT_LE(distance(solver.compute(a_).nullSpace().cwiseAbs(), ones.normalized()), 1e-14);
  EXPECT_EQ(solver.determinant(), 0);
  EXPECT_TRUE(VectorXd(solver.solve(ones)).allFinite());
  EXPECT_EQ(solver.info(), Eigen::NoConvergence);
  solver.options().matrix_type = CHOLFACT_SPD;
  EXPECT_EQ(solver.compute(a_).info(), Eigen::InvalidInput);
}

TEST_F(EigenSolver, GivesPartsOfTheInverse) {
  const MatrixXd z = MatrixXd(a_).llt().solve(MatrixXd::Identity(a_.rows(), a_.cols()));
  const SupernodalLLT<Sparse, Eigen::Upper> solver(a_);
  EXPECT_LE(distance(solver.inverseDiagonal(), z.diagonal()), 1e-14);
  const Sparse ones = a_.unaryExpr([](double) { return 1.0; }).triangularView<Eigen::Upper>();
  EXPECT_EQ(solver.selectedInverse().nonZeros(), ones.nonZeros());
  EXPECT_LE(distance(solver.selectedInverse(), ones.cwiseProduct(z)), 1e-14);
  const Eigen::Vector2i wanted(40, 3);
  EXPECT_LE(
      distance(solver.solveAt(ones.leftCols(5), wanted), z(wanted, Eigen::all) * ones.leftCols(5)),
      1e-14);
  EXPECT_TRUE(solver.solveAt(ones, -wanted).hasNaN());
  EXPECT_EQ(solver.info(), Eigen::InvalidInput);
}

TEST_F(EigenSolver, CondensesOntoSchurRows) {
  const std::array<int32_t, 2> rows{40, 3};
  SupernodalLLT<Sparse> solver;
  solver.options().schur_rows = rows.data();
  solver.options().schur_size = rows.size();
  const MatrixXd b = MatrixXd::Ones(a_.rows(), 2);
  MatrixXd half = solver.compute(a_).condense(b);
  half(rows, Eigen::all) = solver.schurComplement().llt().solve(half(rows, Eigen::all)).eval();
  EXPECT_LE(distance(solver.expand(half), MatrixXd(a_).llt().solve(b)), 1e-13);
  EXPECT_TRUE(MatrixXd(solver.solve(b)).hasNaN());
}

TEST_F(EigenSolver, SavesAndLoads) {
  const Scratch scratch;
  const std::string path = scratch.path("factor");
  const SupernodalLLT<Sparse> saved(a_);
  EXPECT_TRUE(saved.save(path));
  SupernodalLLT<Sparse, Eigen::Upper> solver;
  EXPECT_EQ(solver.load(path, a_).logDeterminant(), saved.logDeterminant());
  solver.factorize(2 * a_);
  EXPECT_LE(distance(2 * solver.pivots(), 4 * saved.pivots()), 1e-14);
  EXPECT_EQ(solver.load(path, 2 * a_).info(), Eigen::InvalidInput);
  EXPECT_EQ(SupernodalLDLT<Sparse>().load(path, a_).info(), Eigen::InvalidInput);
}

}  // namespace
}  // namespace cholfact::test
