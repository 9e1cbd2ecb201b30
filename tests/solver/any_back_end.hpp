#pragma once

#include "solver/back_end.hpp"
#include "support/expectations.hpp"
#include "support/text.hpp"

namespace cholfact::test {

/// The parameter chooses among ways_to_use_a_gpu.
class AnyBackEnd : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (const std::string why = why_unavailable(); !why.empty()) GTEST_SKIP() << why;
    options_.accel = back_end();
    options_.threads = 3;
    options_.accel_cutoff = 6;
    options_.block_size = 40;
    options_ = ways_to_use_a_gpu(options_, 600 << 10)[GetParam()];
  }

  [[nodiscard]] Solver factor(const SymmetricMatrix& a) const {
    Solver solver = factored(a, options_);
    const AccelStatistics accel = solver.statistics().accel;
    const bool has_no_work = GetParam() > 0 && accel.reason.ends_with("for the cutoff");
    EXPECT_EQ(accel.used || has_no_work, back_end() == Accel::on) << accel.reason;
    return solver;
  }

  static Index failing_row(Solver& solver, const SymmetricMatrix& a) {
    try {
      solver.factorize(a.values);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::not_positive_definite);
      EXPECT_NE(std::string(error.what()).find(text("row ", error.row() + 1, " ")),
                std::string::npos);
      return error.row();
    }
    return none;
  }

  Options options_;
};

}  // namespace cholfact::test
