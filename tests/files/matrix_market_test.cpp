#include <sys/resource.h>

#include <csignal>

#include "support/expectations.hpp"
#include "support/file_forms.hpp"
#include "support/scratch.hpp"

namespace cholfact::test {
namespace {

const std::string symmetric = "%%MatrixMarket matrix coordinate real symmetric\n";
const std::string general = "%%MatrixMarket matrix coordinate real general\n";
const std::string array = "%%MatrixMarket matrix array real general\n";

class Files : public testing::Test {
 protected:
  [[nodiscard]] testing::AssertionResult refused(const std::string& text,
                                                 const std::string& words) const {
    return fails_with(ErrorKind::bad_input, words, [&] { read_matrix(scratch_.file(text)); });
  }

  /// Expects [4 1; 1 3].
  static void expect_sample(const SymmetricMatrix& a) {
    EXPECT_EQ(a.column_start, (std::vector<Count>{0, 2, 3}));
    EXPECT_EQ(a.rows, (std::vector<Index>{0, 1, 1}));
    EXPECT_EQ(a.values, (std::vector<Scalar>{4, 1, 3}));
  }

  Scratch scratch_;
};

TEST_F(Files, EverySpellingOfAMatrixReadsAlike) {
  for (const std::string& text : std::vector<std::string>{
           symmetric + "2 2 3\n1 1 4\n2 1 1\n2 2 3\n",
           symmetric + "% note\n\n2 2 3\r\n\t2 2 +3.0\r\n% note\n1 2 1e0\n1 1 .4E+01",
           symmetric + "2 2 5\n1 1 1\n2 1 0.25\n2 2 3\n1 1 3\n2 1 0.75\n",
           general + "2 2 4\n1 1 4\n2 1 1\n1 2 1.00000000000001\n2 2 3\n",
           "%%matrixmarket MATRIX Coordinate Integer Symmetric\n2 2 3\n1 1 4\n2 1 1\n2 2 3\n",
           "%%MatrixMarket matrix array real symmetric\n2 2\n4\n1\n3\n",
           "% MatrixMarket\n\n %MatrixMarket matrix array real symmetric\r2 2\r4\r1 % x\r3\r\x1A",
           "%%MatrixMarket matrix array unsigned-integer hermitian\n2.0 2.0\n0.4D+01\n1\n3\n",
           array + "2 2\n4\n1\n1\n3\n"}) {
    SCOPED_TRACE(text);
    expect_sample(read_matrix(scratch_.file(text)));
    expect_sample(read_matrix(scratch_.file(gzipped(text))));
  }
}

TEST_F(Files, BothTrianglesUnderSymmetricCountOnceWithAWarning) {
  std::string warning;
  ReadOptions options;
  options.warn = [&](const std::string& text) { warning = text; };
  expect_sample(
      read_matrix(scratch_.file(symmetric + "2 2 4\n1 1 4\n2 1 1\n1 2 1\n2 2 3\n"), options));
  EXPECT_NE(warning.find("both triangles"), std::string::npos);
}

TEST_F(Files, OneTriangleUnderGeneralNeedsMirror) {
  const std::string text = general + "2 2 3\n1 1 4\n1 2 1\n2 2 3\n";
  EXPECT_TRUE(refused(text, "--mirror"));
  ReadOptions options;
  options.mirror = true;
  expect_sample(read_matrix(scratch_.file(text), options));
}

TEST_F(Files, APatternIsReadOnlyWhenAllowed) {
  const std::string text = "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n";
  EXPECT_TRUE(refused(text, "no values"));
  ReadOptions options;
  options.allow_pattern = true;
  const SymmetricMatrix a = read_matrix(scratch_.file(text), options);
  EXPECT_EQ(a.rows, (std::vector<Index>{0, 1}));
  EXPECT_TRUE(a.values.empty());
}

TEST_F(Files, RefusalsNameTheLineAndTheCause) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"", "/in: the file is empty"},
           {"2 2\n4\n1\n3\n", "line 2: the line has 1 numbers, but without the banner"},
           {"%%MatrixMarket matrix coordinate complex hermitian\n", "complex"},
           {"%%MatrixMarket matrix coordinate real diagonal\n", "'diagonal'"},
           {symmetric, "before its size line"},
           {general + "2 3 0\n", "not square"},
           {symmetric + "2 2 2\n1 1 1\n", "declares 2 entries but holds 1"},
           {symmetric + "2 2 1\n1 1 1\n2 2 1\n2 1 1\n", "declares 1 entries but holds 3"},
           {symmetric + "2 2 1000000000000\n1 1 1\n", "but holds 1"},
           {symmetric + "2000000000 2000000000 1\n1 1 1\n", "cannot fill the diagonal"},
           {symmetric + "2 2 1\n3 1 1\n", "line 3: the row '3' is out of range"},
           {symmetric + "2 2 1\n1 0 1\n", "0-based"},
           {symmetric + "2 2 1\n1 1\n", "the value is missing"},
           {symmetric + "2 2 1\n1 1 1 0\n", "unexpected '0'"},
           {symmetric + "2 2 1\n1 1 1,5\n", "decimal comma"},
           {symmetric + "2 2 1\n1 1 1x\n", "'1x' is not a number"},
           {symmetric + "2 2 1\n1 1 nan\n", "line 3: the value 'nan' is NaN"},
           {symmetric + "2 2 1\n1 1 -Inf\n", "infinite"},
           {symmetric + "2 2 1\n1 1 1e999\n", "out of range"},
           {symmetric + "1 1 2\n1 1 1e308\n1 1 1e308\n", "sum to an infinite value"},
           {symmetric + "2 2 2\n2 1 1\n1 2 2\n", "(2, 1) is 1 but (1, 2) is 2"},
           {general + "2 2 4\n1 1 1\n2 2 1\n2 1 0.5\n1 2 0.50001\n", "not symmetric"},
           {symmetric + "2 2 1\n1,0 1,0 1\n",
            "the row '1,0' is not a whole number; it has a decimal comma"},
           {symmetric + "2 2 1\n1,1,4.5\n", "only blanks may separate"},
           {symmetric + "2 2 1\n1 1 1.234,5\n", "thousands separator"},
           {symmetric + "2 2 1\n1.5 1 1\n", "'1.5' is not a whole number"},
           {symmetric + "2 2 1\n-1 1 1\n", "negative"},
           {symmetric + "2 2 1\n1\u00A01 1\n", "no-break space"},
           {"%%MatrixMarket\u00A0matrix array real general\n", "no-break space"}}) {
    EXPECT_TRUE(refused(text, words)) << words;
  }
  for (const std::string& path : {scratch_.path("absent"), scratch_.path("")}) {
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, path + ": cannot be", [&] { read_matrix(path); }));
  }
}

TEST_F(Files, APassedLimitIsAResourceError) {
  for (const auto& bad :
       {std::pair<std::string, std::string>{std::string(2'000'000, 'x'), "limit of 1 MiB"},
        {symmetric + "3000000000 3000000000 1\n", "limit of 2147483646"}}) {
    EXPECT_TRUE(fails_with(ErrorKind::resource, bad.second,
                           [&] { read_matrix(scratch_.file(bad.first)); }));
  }
  const std::string wide = scratch_.file(general + "1000000000 4000000 1\n1 1 1\n");
  EXPECT_TRUE(fails_with(ErrorKind::resource, "MiB are needed",
                         [&] { read_vectors(wide, 1'000'000'000); }));
}

TEST_F(Files, GeneralMustBeSymmetricToTheRoundingOfItsDiagonal) {
  const std::string start = general + "2 2 4\n1 1 1e6\n2 2 1e-2\n2 1 1\n1 2 ";
  EXPECT_EQ(read_matrix(scratch_.file(start + "1.0000000099")).values[1], 1);
  EXPECT_TRUE(refused(start + "1.0000000101", "(2, 1) is 1 but (1, 2) is 1.00000001"));
}

TEST_F(Files, AnUnderflowIsZero) {
  EXPECT_EQ(read_matrix(scratch_.file(symmetric + "1 1 1\n1 1 1e-400\n")).values[0], 0);
}

TEST_F(Files, ACutGzipFileIsRefused) {
  const std::string path = scratch_.file(gzipped(symmetric + "1 1 1\n1 1 4\n"));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 3);
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "cut short", [&] { read_matrix(path); }));
}

TEST_F(Files, WhatIsWrittenReadsBackExactly) {
  // Larger than the reader's buffer, so that lines straddle its refills.
  const SymmetricMatrix a = matrix_with(20'000, random_edges(20'000, 60'000, 1));
  write_matrix(scratch_.path("a"), a);
  const SymmetricMatrix back = read_matrix(scratch_.path("a"));
  EXPECT_EQ(back.column_start, a.column_start);
  EXPECT_EQ(back.rows, a.rows);
  EXPECT_EQ(back.values, a.values);

  const DenseMatrix x{2, 2, {0.1, -1.7976931348623157e308, 5e-324, 1.0 / 3}};
  write_vectors(scratch_.path("x"), x);
  EXPECT_EQ(read_vectors(scratch_.path("x"), 2).values, x.values);
}

TEST_F(Files, VectorsMayBeSparseButMustFitTheMatrix) {
  const std::string path = scratch_.file(general + "3 2 2\n3 1 5\n1 2 7\n");
  EXPECT_EQ(read_vectors(path, 3).values, (std::vector<Scalar>{0, 0, 5, 7, 0, 0}));
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "has 3 rows but the matrix has 4",
                         [&] { read_vectors(path, 4); }));
}

TEST_F(Files, PermutationsCountFromOneOrFromZero) {
  for (const char* text :
       {"3\n1\n2\n", "2 0 1", "%%MatrixMarket matrix array integer general\n%\n3 1\n3\n1\n2\n"}) {
    EXPECT_EQ(read_permutation(scratch_.file(text), 3), (std::vector<Index>{2, 0, 1})) << text;
  }
  for (const auto& bad :
       {std::pair{"1 2 2", "2 twice"}, {"1 2", "2 items"}, {"0 1 3", "outside"}}) {
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, bad.second,
                           [&] { read_permutation(scratch_.file(bad.first), 3); }));
  }
}

TEST_F(Files, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const std::string path = scratch_.file(array + "1 1\n7\n");
  rlimit unlimited{};
  getrlimit(RLIMIT_FSIZE, &unlimited);
  const rlimit small{1000, unlimited.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const auto failed = fails_with(ErrorKind::resource, "cannot be written",
                                 [&] { write_vectors(path, random_vectors(1000, 1)); });
  setrlimit(RLIMIT_FSIZE, &unlimited);
  std::signal(SIGXFSZ, handler);

  EXPECT_TRUE(failed);
  EXPECT_EQ(read_vectors(path, 1).values[0], 7);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch_.path("")), {}), 1);
}

TEST_F(Files, AStandardStreamThatCannotBeOpenedNamesTheCause) {
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  const std::string cause = "Too many open files";
  setrlimit(RLIMIT_NOFILE, &none);
  const auto reading = fails_with(ErrorKind::bad_input, cause, [] { read_vectors("-", 1); });
  const auto writing = fails_with(ErrorKind::resource, cause, [] { write_vectors("-", {}); });
  setrlimit(RLIMIT_NOFILE, &usual);

  EXPECT_TRUE(reading);
  EXPECT_TRUE(writing);
}

TEST_F(Files, WritingThroughALinkKeepsTheLink) {
  const std::string target = scratch_.file("old");
  std::filesystem::create_symlink(target, scratch_.path("link"));
  write_vectors(scratch_.path("link"), {1, 1, {2}});
  EXPECT_TRUE(std::filesystem::is_symlink(scratch_.path("link")));
  EXPECT_EQ(read_vectors(target, 1).values[0], 2);
}

TEST_F(Files, LinksMayLeadToANewFileButNotInACircle) {
  std::filesystem::create_symlink("new", scratch_.path("inner"));
  std::filesystem::create_symlink("inner", scratch_.path("outer"));
  write_vectors(scratch_.path("outer"), {1, 1, {2}});
  EXPECT_TRUE(std::filesystem::is_symlink(scratch_.path("outer")));
  EXPECT_EQ(read_vectors(scratch_.path("new"), 1).values[0], 2);

  std::filesystem::create_symlink("circle", scratch_.path("circle"));
  EXPECT_TRUE(fails_with(ErrorKind::resource, "symbolic links", [&] {
    write_vectors(scratch_.path("circle"), {1, 1, {2}});
  }));
}

TEST_F(Files, WhatTheHeaderRulesOutIsRefusedBeforeTheEntries) {
  const std::string path =
      scratch_.file("%%MatrixMarket matrix coordinate pattern general\n2 3 1\nnonsense\n");
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "not square", [&] { read_matrix(path); }));
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "has 2 rows", [&] { read_vectors(path, 3); }));
}

}  // namespace
}  // namespace cholfact::test
