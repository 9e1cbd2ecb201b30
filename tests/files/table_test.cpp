#include "support/expectations.hpp"
#include "support/file_forms.hpp"
#include "support/scratch.hpp"

namespace cholfact::test {
namespace {

using Values = std::vector<Scalar>;

class Tables : public testing::Test {
 protected:
  [[nodiscard]] Values vectors(const std::string& text, Index n = 3) const {
    return read_vectors(scratch_.file(text), n).values;
  }

  Scratch scratch_;
};

TEST_F(Tables, OneColumnReadsAlikeHoweverItIsSaved) {
  for (const char* text :
       {"1.5\n-2\n300\n", "+1.5\r-2.0\r3D2", "b\n1.5\n-2\n300\n", "Load case 1\n\n1.5\n-2\n300\n",
        "# a note\n1.5 # kN\n% another\n-2\n \n300\n", "1.5,\n-2,\n300,\n", "1,5\n-2\n300\n",
        "Loads, 2024\n1,5\n-2\n300\n", "\"1,5\"\n\"-2,0\"\n\"300,0\"\n", "1,5;\n-2,0;\n300,0;\n",
        "1.5 -2 300\n", "1.5,-2,300", "3\n1.5\n-2\n300\n", "3 1\n1.5\n-2\n300\n",
        ",b\n0,1.5\n1,-2\n2,300\n", ",0\n0,1.5\n1,-2\n2,300\n",
        "\"\",\"x\"\n\"1\",1.5\n\"2\",-2\n\"3\",300\n",
        "\"x\"\n\"1\" 1.5\n\"2\" -2\n\"3\" 300\n"}) {
    EXPECT_EQ(vectors(text), (Values{1.5, -2, 300})) << text;
  }
}

TEST_F(Tables, SeveralColumnsReadAlikeHoweverTheyAreSaved) {
  for (const char* text :
       {"1 4.5\n2 5\n3 6\n", "1\t4.5\n2\t5\n3\t6", "1,4.5\n2,5\n3,6\n", "1, 4.5\n2 , 5\n 3,6\n",
        "1;4.5\n2;5\n3;6\n", "sep=;\na;b\n1;4,5\n;\n2;5\n3;6\n;\n", "1\t4,5\n2\t5\n3\t6\n",
        "Title\nb 1,b 2\nkN,kN\n1,4.5\n2,5\n3,6\n", "\"1\",\"4,5\"\n\"2\",\"5\"\n\"3\",\"6\"\n",
        "0,1\n1,4.5\n2,5\n3,6\n", "3 2\n1 4.5\n2 5\n3 6\n"}) {
    EXPECT_EQ(vectors(text), (Values{1, 2, 3, 4.5, 5, 6})) << text;
    EXPECT_EQ(vectors(gzipped(widened(text, 2, false))), (Values{1, 2, 3, 4.5, 5, 6})) << text;
  }
}

TEST_F(Tables, ACommaBetweenDigitsNeedsEvidence) {
  EXPECT_EQ(vectors("b1,b2\n1,4\n2,5\n3,6\n"), (Values{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(vectors("1,4\n2,-5\n3,6\n"), (Values{1, 2, 3, 4, -5, 6}));
  EXPECT_EQ(vectors("1,4\n2,05\n3,6\n"), (Values{1.4, 2.05, 3.6}));
  EXPECT_EQ(vectors("1,250;\n2;\n3;\n"), (Values{1.25, 2, 3}));
}

TEST_F(Tables, RefusalsNameTheCause) {
  for (const auto& bad : std::vector<std::pair<std::string, std::string>>{
           {"1,4\n2,5\n3,6\n", "line 1: '1,4' is ambiguous: it is two columns, or has a decimal"},
           {"Loads, 2024\n1,4\n2,5\n3,6\n", "ambiguous"},
           {"1,250\n2\n3\n", "'1,250' on line 1 is ambiguous"},
           {"1,5;1.250\n2;2\n3;3\n", "both points and commas"},
           {"1.234,5;1\n2;2\n3;3\n", "separators of thousands"},
           {"0\n1\n2\n3\n", "4 rows but the matrix has 3; if line 1 is a header"},
           {"1\n2\n3\n4\n5\n", "has 5 rows but the matrix has 3"},
           {"1.5x\n2\n3\n", "has 2 rows but the matrix has 3; line 1, '1.5x', is not all numbers"},
           {"1 2 3\n4 5 6\n", "must be a column"},
           {"1 2\n3 4\n5\n", "line 3: the line has 1 values but the one before has 2"},
           {"1\n3 4\n5 6\n", "line 1: the line has 1 values but the next has 2"},
           {"1,2,3\n4,,6\n7,8,9\n", "line 2: the value is missing"},
           {",b\n0,\n1,\n2,\n", "line 2: the line has a label, but its value is missing"},
           {",b\n0,1\n1,\n2,3\n", "line 3: the line has a label, but its value is missing"},
           {"1\n#N/A\n2\n3\n", "line 2: the value '#N/A' is not a number"},
           {"1 2\n3 #DIV/0!\n5 6\n", "'#DIV/0!'"},
           {"1\n50%\n3\n", "'50%'"},
           {"nan\n1\n2\n3\n", "line 1: the value 'nan' is NaN"},
           {"1\n2\n1e999\n", "out of range"},
           {"a,b\n", "no numbers"},
           {"# a note\n\n", "only blanks and comments"}}) {
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, bad.second, [&] { return vectors(bad.first); }))
        << bad.first;
  }
}

TEST_F(Tables, ATableOfSeveralBlocksKeepsItsOrder) {
  const Index n = 200'000;
  std::string text = "a;b\r";
  Values expected(2 * n);
  for (Index i = 0; i < n; ++i) {
    text += std::to_string(i) + ",5;-" + std::to_string(i) + '\r';
    expected[i] = i + 0.5;
    expected[n + i] = -i;
  }
  EXPECT_TRUE(vectors(text, n) == expected);
}

TEST_F(Tables, PermutationsReadAlikeHoweverTheyAreSaved) {
  for (const char* text :
       {"3,1,4,2", "3,1\n4,2\n", "3;1;4;2;", "3 1 4\n2\n", "order\r\n3\r\n1\r\n4\r\n2\r\n",
        "2.0\n0.0\n3.0\n1.0e0\n", "4\n3\n1\n4\n2\n", ",p\n0,3\n1,1\n2,4\n3,2\n",
        "%MatrixMarket matrix array real general\n1 4\n3\n1\n4\n2\n"}) {
    EXPECT_EQ(read_permutation(scratch_.file(text), 4), (std::vector<Index>{2, 0, 3, 1})) << text;
  }
  for (const auto& bad : {std::pair{"3 1 4 2.5", "not a whole number"},
                          {"3 1 4 -2", "negative"},
                          {",p\n0,3\n1,1\n2,\n3,4\n4,2\n", "line 4: the line has a label"},
                          {"1 3\n2 1\n3 4\n4 2\n", "8 items but the matrix has 4"}}) {
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, bad.second,
                           [&] { read_permutation(scratch_.file(bad.first), 4); }));
  }
}

}  // namespace
}  // namespace cholfact::test
