#include "accel/dense_fixture.hpp"
#include "support/text.hpp"

// Flagged matrices, on the stand-in and on the GPU.
namespace cholfact::test {
namespace {

class Flagged : public DenseRoutines {
 protected:
  /// Factors in panels of this width, and returns the bytes that crossed the link.
  Count factor_in_panels(Matrix& a, Index width) {
    const accel_counters before = counters();
    EXPECT_EQ(flag(a, ACCEL_OUTPUT | ACCEL_LOWER), ACCEL_OK);
    const Range all{0, a.rows};
    for (Index p = 0; p < all.piece_count(width); ++p) {
      const Range panel = all.piece(p, width);
      const Range rest{panel.end, a.rows};
      EXPECT_EQ(potrf(a.view(panel, panel)), ACCEL_OK);
      EXPECT_EQ(trsm_syrk(a.view(panel, panel), a.view(rest, panel), a.view(rest, rest)), ACCEL_OK);
    }
    EXPECT_EQ(unflag(a), ACCEL_OK);
    const accel_counters after = counters();
    return after.bytes_to_device + after.bytes_from_device - before.bytes_to_device -
           before.bytes_from_device;
  }
};

TEST_F(Flagged, AnOutputCrossesOnceEachWayWhateverThePanelWidth) {
  Matrix expected = Matrix::dominant(400);
  dense::cholesky(expected.view());
  for (const Index width : {7, 64, 150}) {
    Matrix a = Matrix::dominant(400);
    EXPECT_LT(factor_in_panels(a, width), 2 * 8 * 400 * 400) << width;
    EXPECT_TRUE(agree(a, expected)) << width;
  }
  EXPECT_EQ(counters().cache_misses, 3);
  EXPECT_GT(counters().cache_hits, 200);
}

TEST_F(Flagged, AnInputGoesUpOnceAndAgainAfterItIsFlaggedAnew) {
  Matrix a(101, 40);
  Matrix c(100, 100);
  Matrix expected = c;
  const View odd = a.view({1, 101}, {0, 40});
  for (int round = 1; round <= 2; ++round) {
    ASSERT_EQ(flag(a), ACCEL_OK);
    for (int call = 0; call < 3; ++call) {
      plain_gemm(odd, odd, expected.view(), ACCEL_OVERWRITE);
      ASSERT_EQ(gemm(odd, odd, c, ACCEL_OVERWRITE), ACCEL_OK);
      EXPECT_TRUE(agree(c, expected));
    }
    ASSERT_EQ(unflag(a), ACCEL_OK);
    EXPECT_EQ(counters().bytes_to_device, round * 101 * 40 * 8);
    odd(5, 5) = 3;
  }
}

TEST_F(Flagged, FlushReturnsItsPartAndDiscardReturnsNothing) {
  Matrix a(90, 9);
  Matrix c(90, 90);
  Matrix updated = c;
  Matrix expected = c;
  plain_gemm(a.view(), a.view(), updated.view());
  copy(updated.view({3, 80}, {5, 11}), expected.view({3, 80}, {5, 11}));
  ASSERT_EQ(flag(c, ACCEL_OUTPUT), ACCEL_OK);
  ASSERT_EQ(gemm(a, a, c), ACCEL_OK);
  ASSERT_EQ(flush(c.view({3, 80}, {5, 11})), ACCEL_OK);
  EXPECT_TRUE(agree(c, expected));
  ASSERT_EQ(accel_synchronize(context_), ACCEL_OK);
  EXPECT_TRUE(agree(c, updated));
  ASSERT_EQ(gemm(a, a, c), ACCEL_OK);
  ASSERT_EQ(unflag(c, ACCEL_DISCARD), ACCEL_OK);
  EXPECT_TRUE(agree(c, updated));
}

TEST_F(Flagged, NeighboursMayBeFlaggedButNotOverlapsOrWhatNeverFits) {
  open(scarce);
  Matrix a(300, 300);
  EXPECT_EQ(flag(a), ACCEL_DECLINED);
  ASSERT_EQ(flag(a.view({0, 10}, {0, 10})), ACCEL_OK);
  ASSERT_EQ(flag(a.view({10, 20}, {0, 10})), ACCEL_OK);
  EXPECT_EQ(flag(a.view({19, 30}, {9, 12})), ACCEL_INVALID);
  EXPECT_EQ(unflag(a.view({0, 10}, {0, 10})), ACCEL_OK);
  EXPECT_EQ(unflag(a.view({10, 20}, {0, 10})), ACCEL_OK);
}

// Random products among random blocks of one array, which is flagged in block columns that do not
// all fit. The blocks lie within block columns or across them, and inputs are written too.
TEST_F(Flagged, NothingIsStaleOrLostUnderPressure) {
  constexpr Index n = 240;
  constexpr Index block_column_width = 40;
  const auto block_column = [](Matrix& of, Index s) {
    return of.view({0, n}, Range{0, n}.piece(s, block_column_width));
  };
  for (unsigned seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(text("seed ", seed));
    open(scarce);
    Random random(seed);
    const auto below = [&](Index end) { return static_cast<Index>(random() % end); };
    const auto somewhere = [&](Index size, Range within) {
      const Index begin = within.begin + below(within.size() - size + 1);
      return Range{begin, begin + size};
    };
    Matrix all(n, n, seed);
    for (Scalar& value : all.values) value /= 64;
    Matrix expected = all;
    for (Index s = 0; s < n / block_column_width; ++s) {
      ASSERT_EQ(flag(block_column(all, s), s % 3 == 0 ? 0 : ACCEL_OUTPUT), ACCEL_OK);
    }
    for (int step = 0; step < 150; ++step) {
      const Index top = below(2) * n / 2;
      const Range outputs{top, top + n / 2};
      const Range inputs{n / 2 - top, n - top};
      const Range rows = somewhere(1 + below(100), outputs);
      const Range columns = somewhere(1 + below(20), {0, n});
      const Index depth = 1 + below(12);
      const std::array a{somewhere(rows.size(), inputs), somewhere(depth, {0, n})};
      const std::array b{somewhere(columns.size(), inputs), somewhere(depth, {0, n})};
      plain_gemm(expected.view(a[0], a[1]), expected.view(b[0], b[1]),
                 expected.view(rows, columns));
      ASSERT_EQ(gemm(all.view(a[0], a[1]), all.view(b[0], b[1]), all.view(rows, columns)),
                ACCEL_OK);
    }
    for (Index s = 0; s < n / block_column_width; ++s)
      ASSERT_EQ(unflag(block_column(all, s)), ACCEL_OK);
    EXPECT_TRUE(agree(all, expected));
    EXPECT_GT(counters().evictions, 0);
    EXPECT_GT(counters().cache_hits, 0);
  }
}

}  // namespace
}  // namespace cholfact::test
