#include "cholfact/eigen.hpp"

#include <gtest/gtest.h>

#include <Eigen/SparseCholesky>

#include "generators.hpp"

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

class EigenSolver : public testing::Test {
 protected:
  Sparse a_ = eigen_matrix("laplace3d:5");
  const MatrixXd b_ = MatrixXd::Random(a_.rows(), 3);
  Eigen::SimplicialLLT<Sparse, Eigen::Lower, Eigen::NaturalOrdering<int>> peer_{a_};
};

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

}  // namespace
}  // namespace cholfact::test
