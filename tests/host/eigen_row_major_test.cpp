// A program of its own, since the setting changes what Eigen's types are.
#define EIGEN_DEFAULT_TO_ROW_MAJOR

#include <gtest/gtest.h>

#include "cholfact/eigen.hpp"

namespace cholfact::test {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

Sparse chain(int n) {
  Eigen::MatrixXd a = 3 * Eigen::MatrixXd::Identity(n, n);
  a.diagonal(1).setConstant(-1);
  a.diagonal(-1).setConstant(-1);
  return a.sparseView();
}

TEST(EigenRowMajor, SolvesAndRefinesSeveralColumns) {
  const Sparse a = chain(7);
  const Eigen::MatrixXd expected = Eigen::MatrixXd::Random(7, 40);
  const Eigen::MatrixXd b = a * expected;
  const SupernodalLLT<Sparse> solver(a);
  Eigen::MatrixXd x = solver.solve(b);
  EXPECT_LE((x - expected).norm(), 1e-14);
  solver.refine(a, b, x);
  EXPECT_LE((x - expected).norm(), 1e-14);
  const Sparse sparse_x = solver.solve(Sparse(b.sparseView()));
  EXPECT_LE((Eigen::MatrixXd(sparse_x) - expected).norm(), 1e-14);
  EXPECT_EQ(solver.info(), Eigen::Success);
}

TEST(EigenRowMajor, InfoIsThatOfTheLatestCallAsAWhole) {
  const SupernodalLLT<Sparse> solver(chain(7));
  Eigen::MatrixXd b = Eigen::MatrixXd::Ones(7, 100);
  b(2, 0) = NAN;
  EXPECT_TRUE(Eigen::MatrixXd(solver.solve(b)).hasNaN());
  EXPECT_EQ(solver.info(), Eigen::InvalidInput);
  EXPECT_FALSE(Eigen::MatrixXd(solver.solve(b.rightCols(2))).hasNaN());
  EXPECT_EQ(solver.info(), Eigen::Success);
  EXPECT_EQ(solver.lastErrorMessage(), "");

  const Sparse x = solver.solve(Sparse(b.sparseView()));
  EXPECT_TRUE(std::isnan(x.coeff(0, 0)));
  EXPECT_EQ(solver.info(), Eigen::InvalidInput);
}

}  // namespace
}  // namespace cholfact::test
