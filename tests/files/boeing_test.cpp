#include "support/expectations.hpp"
#include "support/file_forms.hpp"
#include "support/scratch.hpp"
#include "support/text.hpp"

namespace cholfact::test {
namespace {

/// The parts of a Harwell-Boeing file of [4 -1 0; -1 50 -0.25; 0 -0.25 6].
struct Deck {
  [[nodiscard]] std::string file() const {
    return title + '\n' + counts + '\n' + type + '\n' + formats + '\n' + indices + values;
  }

  std::string title = "A sample                                                                KEY";
  std::string counts = "             4             1             1             2             0";
  std::string type = "RSA                        3             3             5             0";
  std::string formats = "(16I3)          (16I2)          (3E10.3)";
  std::string indices = "  1  3  5  6\n 1 2 2 3 3\n";
  std::string values = " 4.000E+00-1.000E+00 5.000E+01\n-2.500E-01 6.000E+00\n";
};

class Boeing : public testing::Test {
 protected:
  void expect_sample(const Deck& deck) {
    SCOPED_TRACE(deck.file());
    const auto warn = [&](const std::string& text) { warnings_ += text; };
    const SymmetricMatrix a = read_matrix(scratch_.file(deck.file()), {.warn = warn});
    EXPECT_EQ(a.column_start, (std::vector<Count>{0, 2, 4, 5}));
    EXPECT_EQ(a.rows, (std::vector<Index>{0, 1, 1, 2, 2}));
    EXPECT_EQ(a.values, (std::vector<Scalar>{4, -1, 50, -0.25, 6}));
  }

  void expect_refusal(const Deck& deck, const std::string& words) const {
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, words, [&] {
      read_matrix(scratch_.file(deck.file()));
    })) << words;
  }

  Scratch scratch_;
  std::string warnings_;
};

TEST_F(Boeing, FieldsAreCutByColumn) {
  expect_sample({});
  expect_sample({.formats = "(4I1)(2I1)(5F5.2)",
                 .indices = "1356\n12\n23\n3\n",
                 .values = " 4.00-1.0050.00-0.25 6.00\n"});
  expect_sample({.formats = "(16i3) (16i2) (3d10.3)",
                 .values = " 4.000D+00-1.000d+00 0.500D 02\n-0.250+000 6.000D+00\n"});
  expect_sample({.formats = "(BN,16I3) (16(I2,:)) (SP,SS,S,3E10.3:)"});
  const std::string serial = text(std::string(42, ' '), "00000010\n");
  expect_sample(
      {.values = text(" 4.000E+00-1.000E+00 5.000E+01", serial, "-2.500E-01 6.000E+00\n")});
  EXPECT_EQ(warnings_, "");
}

TEST_F(Boeing, AScaleFactorDividesOnlyValuesWithoutAnExponent) {
  expect_sample({.formats = "(16I3) (16I2) (1P3E10.3)"});
  expect_sample({.formats = "(16I3) (16I2) (1P,3D10.3)",
                 .values = "    40.000-1.000D+00   500.000\n    -2.500 6.000D+00\n"});
  expect_sample(
      {.formats = "(16I3) (16I2) (-1P,5F6.3)", .values = " 0.400-0.100 5.000-0.025 0.600\n"});
}

TEST_F(Boeing, AMissingPointIsImpliedWithAWarning) {
  expect_sample({.formats = "(16I3) (16I2) (5F5.2)", .values = "  4.0 -100 5000  -25  600\n"});
  EXPECT_NE(warnings_.find("line 7: a value has no decimal point"), std::string::npos) << warnings_;
}

TEST_F(Boeing, LinesOfOtherWidthsAreSplitAtTheirBlanks) {
  // As SciPy writes them, one column short.
  expect_sample({.formats = "(16I3) (16I2) (3E12.3)",
                 .values = "  4.000E+00 -1.000E+00  5.000E+01\n -2.500E-01  6.000E+00\n"});
  expect_sample({.indices = "1 3 5 6\n1\t2\t2\t3\t3\n", .values = "4 -1 50\n-.25 6\n"});
}

TEST_F(Boeing, AnyTitleAndEitherHeaderWillDo) {
  for (const char* title : {"", "% per cent", "1", "RSA 3 3 5", "(a) b"}) {
    expect_sample({.title = title});
  }
  expect_sample({.counts = "4 1 1 2", .type = "rsa 3 3 5"});
}

TEST_F(Boeing, TrianglesAndDuplicatesFollowTheCommonRules) {
  expect_sample({.indices = "  1  2  4  6\n 1 1 2 2 3\n"});
  expect_sample({.type = "RSA 3 3 6 0",
                 .indices = "  1  4  6  7\n 2 1 1 2 3 3\n",
                 .values = "-1 1 3\n50 -.25 6\n"});
  expect_sample({.type = "RUA 3 3 7 0",
                 .indices = "  1  3  6  8\n 1 2 1 2 3 2 3\n",
                 .values = "4 -1 -1\n50 -.25 -.25\n6\n"});
  expect_refusal({.type = "RUA 3 3 5 0"}, "--mirror");
}

TEST_F(Boeing, IntegersAndPatternsAreRead) {
  const Deck whole{
      .type = "isa 3 3 5 0", .formats = "(16I3) (16I2) (5I2)", .values = " 4-150-2 6\n"};
  EXPECT_EQ(read_matrix(scratch_.file(whole.file())).values,
            (std::vector<Scalar>{4, -1, 50, -2, 6}));
  const Deck pattern{.type = "PSA 3 3 5 0", .formats = "(16I3) (16I2)", .values = ""};
  EXPECT_EQ(read_matrix(scratch_.file(pattern.file()), {.allow_pattern = true}).rows.size(), 5);
  expect_refusal(pattern, "no values");
}

TEST_F(Boeing, RightHandSidesAreSkippedOrReadAsAsked) {
  Deck deck{.counts = "7 1 1 2 3"};
  deck.formats += " (4F4.1)\nFGN                        2             0";
  deck.values += " 1.0-2.0 3.0 4.0\n 5.0-6.0\n 9.0 9.0 9.0 9.0\n 9.0 9.0\n";
  expect_sample(deck);
  const DenseMatrix b = read_vectors(scratch_.file(deck.file()), 3);
  EXPECT_EQ(b.columns, 2);
  EXPECT_EQ(b.values, (std::vector<Scalar>{1, -2, 3, 4, 5, -6}));

  const auto refuses = [&](const std::string& text, Index n, const char* words) {
    return fails_with(ErrorKind::bad_input, words, [&] { read_vectors(scratch_.file(text), n); });
  };
  EXPECT_TRUE(refuses(deck.file(), 4, "has 3 rows but the matrix has 4"));
  EXPECT_TRUE(refuses(replaced(deck.file(), "FGN", "MNN"), 3, "of type F"));
  EXPECT_TRUE(refuses(Deck().file(), 3, "no right-hand sides"));
}

TEST_F(Boeing, RightHandSidesWarnOfTheirOwnImpliedPoints) {
  Deck deck{.counts = "5 1 1 1 1", .formats = "(16I3) (16I2) (5F5.2) (3F4.1)\nF 1 0"};
  deck.values = "  4.0 -100 5000  -25  600\n 1.0  25 3.0\n";
  const auto warn = [&](const std::string& text) { warnings_ += text; };
  EXPECT_EQ(read_vectors(scratch_.file(deck.file()), 3, 0, warn).values,
            (std::vector{1.0, 2.5, 3.0}));
  EXPECT_NE(warnings_.find("line 9: a value has no decimal point, so its last 1 "),
            std::string::npos)
      << warnings_;
}

TEST_F(Boeing, RefusalsNameTheLineAndTheCause) {
  expect_refusal({.type = "CSA 3 3 5 0"}, "line 3: the matrix is complex");
  expect_refusal({.type = "RSE 3 3 5 0"}, "elemental");
  expect_refusal({.type = "RZA 3 3 5 0"}, "skew");
  expect_refusal({.type = "RSA 3 4 5 0"}, "not square");
  expect_refusal({.type = "RSA 3 3 1000000000000 0"},
                 "1000000000000 entries but its columns hold 5");
  expect_refusal({.type = "RSA 2000000000 2000000000 3 0"}, "declares 2000000001 column pointers");
  expect_refusal({.formats = "(16I3) (16I2)"}, "line 4: the header has no format for the values");
  expect_refusal({.formats = "(16I3) (16A2) (3E10.3)"}, "'(16A2)'");
  expect_refusal({.indices = "  0  2  4  5\n 0 1 1 2 2\n"},
                 "line 5: the first column pointer is 0");
  expect_refusal({.indices = "  1  3  5  6\n 0 1 1 2 2\n"}, "0-based");
  expect_refusal({.indices = "  1  5  3  6\n 1 2 2 3 3\n"}, "less than the one before");
  expect_refusal({.indices = "  1  3  5  6\n 1 2 2 3 4\n"}, "line 6: the row '4' is out of range");
  expect_refusal({.indices = "  1  3  5  6\n 1 2 2 3\n"},
                 "line 6: the file declares 5 row indices");
  expect_refusal({.values = "4 -1 50\n"}, "declares 5 values but holds 3");
  expect_refusal({.values = "4 -1 50\n-.25 6 7\n"}, "declares 5 values but holds 6");
  expect_refusal({.values = "4 -1 50\n-.25 6\n7\n"}, "line 9: the file goes on");
  expect_refusal({.values = "4 -1 50\n-0,25 6\n"}, "decimal comma");
  expect_refusal({.values = "4 -1 NaN\n-.25 6\n"}, "line 7: the value 'NaN' is NaN");
  expect_refusal({.values = " 4.000E+00           5.000E+01\n-.25 6\n"}, "line 7: ");
}

TEST_F(Boeing, AFileCutAnywhereIsRefused) {
  const std::string text = Deck().file();
  for (std::size_t size = 0; size + 1 < text.size(); ++size) {
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "/in", [&] {
      read_matrix(scratch_.file(text.substr(0, size)));
    })) << size;
  }
}

}  // namespace
}  // namespace cholfact::test
