#include "files/spelling.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "files/fortran_format.hpp"
#include "support/file_forms.hpp"

namespace cholfact::test {
namespace {

TEST(Spelling, RealsAreReadAsCAndFortranWriteThem) {
  for (const char* field : {"1500", "+1500.", "1.5e3", "1.5D+03", "+.15d4", "15000Q-1", "1.5E 03",
                            "0.15+004", "001500.000"}) {
    EXPECT_EQ(to_real(field), 1500) << field;
  }
  EXPECT_EQ(to_real("-0.25-100"), -0.25e-100);
  EXPECT_EQ(to_real("\u22121.5"), -1.5);
  EXPECT_EQ(to_real("1,5", {.decimal_mark = ','}), 1.5);
  for (const char* field :
       {"", "+", ".", "+-1", "1e", "1e+", "e5", "1-2", "1-200", "1.5-2", "1.5.2", "1.5e3.0", "0x10",
        "1,5", "1 5", "1_000", "1.5f", ".inf", "info"}) {
    EXPECT_EQ(to_real(field), std::nullopt) << field;
  }
}

TEST(Spelling, TheEndsOfTheRangeRoundAsTheyShould) {
  EXPECT_EQ(to_real("4.9D-324"), 5e-324);
  EXPECT_EQ(to_real("1D-99999999999999999999"), 0);
  EXPECT_EQ(to_real("0D99999999999999999999"), 0);
  EXPECT_EQ(to_real("1.7976931348623157D308"), 1.7976931348623157e308);
  EXPECT_EQ(to_real("-1.8D308"), -INFINITY);
  EXPECT_EQ(to_real("+Infinity"), INFINITY);
  EXPECT_TRUE(std::isnan(to_real("NaN").value_or(0)));
  // Halfway between two doubles, and then a hair above.
  const std::string halfway = "+9007199254740993." + std::string(2000, '0');
  EXPECT_EQ(to_real(halfway), 9007199254740992);
  EXPECT_EQ(to_real(halfway + "1"), 9007199254740994);
}

TEST(Spelling, SeededDoublesComeBackExactlyWithADExponent) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20'000; ++round) {
    const auto number = std::bit_cast<double>(random());
    if (!std::isfinite(number)) continue;
    std::array<char, 32> spelled{};
    std::snprintf(spelled.data(), spelled.size(), "%+.16E", number);
    ASSERT_EQ(to_real(replaced(spelled.data(), "E", "D")), number) << spelled.data();
  }
}

TEST(Spelling, FortranScalesOnlyWhatLacksAPointOrAnExponent) {
  const Notation notation{.implied_decimals = 2, .scale_factor = 1};
  EXPECT_EQ(to_real("1.5E0", notation), 1.5);
  EXPECT_EQ(to_real("1.5", notation), 0.15);
  EXPECT_EQ(to_real("15E0", notation), 0.15);
  EXPECT_EQ(to_real("15", notation), 0.015);
}

TEST(Spelling, WholeNumbersMayLookLikeReals) {
  for (const char* field : {"12", "+12", "012", "12.", "12.0", "1.200000000000000000e+01"}) {
    EXPECT_EQ(to_whole(field), 12) << field;
  }
  for (const char* field : {"12.5", "1e-1", "nan", "inf", "12,0", ""}) {
    EXPECT_EQ(to_whole(field), std::nullopt) << field;
  }
  EXPECT_EQ(to_whole("99999999999999999999"), std::numeric_limits<Count>::max());
}

TEST(FortranFormat, GivesTheColumnsOfEachField) {
  using Columns = std::vector<Index>;
  const auto columns_of = [](const char* source) {
    Columns columns;
    for (const Range field : parse_fortran_format(source).value_or(FortranFormat{}).fields) {
      columns.insert(columns.end(), {field.begin, field.end});
    }
    return columns;
  };
  for (const char* source : {"(2I5)", "( 2 i 5 )", "(I5,I5.3)", "(1P2D5.1)", "(1P,2E5.1E1)",
                             "(2(1PES5.1))", "(-2P,F5.1,G5.1)"}) {
    EXPECT_EQ(columns_of(source), (Columns{0, 5, 5, 10})) << source;
  }
  EXPECT_EQ(columns_of("(2X,2(1X,2I3))"), (Columns{3, 6, 6, 9, 10, 13, 13, 16}));
  for (const char* source : {"()", "(2I)", "(0I5)", "(2I0)", "(2A5)", "(2I5", "2I5)", "(-2I5)",
                             "(3X)", "(99999999999I5)", "(9999(9999(9999I9)))"}) {
    EXPECT_EQ(columns_of(source), Columns{}) << source;
  }
}

}  // namespace
}  // namespace cholfact::test
