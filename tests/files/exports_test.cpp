#include "support/expectations.hpp"
#include "support/file_forms.hpp"
#include "support/scratch.hpp"
#include "support/text.hpp"

// Matrices and vectors, laid out as other programs export them.
namespace cholfact::test {
namespace {

class Exports : public testing::Test {
 protected:
  using Numbers = std::vector<Scalar>;
  using Refusals = std::vector<std::pair<std::string, std::string>>;

  Numbers vectors(const std::string& bytes, Index n = 3) {
    warning_.clear();
    const auto warn = [&](const std::string& words) { warning_ = words; };
    return read_vectors(scratch_.file(bytes), n, 1, warn).values;
  }

  Scratch scratch_;
  std::string warning_;
};

// NOLINTBEGIN(bugprone-suspicious-missing-comma): some files take two lines
TEST_F(Exports, TripletsReadAlikeWhoeverWroteThem) {
  const std::string lower = "1 1 4.5\n2 1 -1\n2 2 5\n3 3 6\n";
  const std::string both = "1 1 4.5\n1 2 -1\n2 1 -1\n2 2 5\n3 3 6\n";
  const std::string from_zero = "0 0 4.5\n0 1 -1\n1 0 -1\n1 1 5\n2 2 6\n";
  for (const std::string& bytes : std::vector<std::string>{
           lower,
           both,
           from_zero,
           "3 3 6.0\n2 2 5\n1 2 -1\n1 1 4.5\n",
           replaced(lower, " ", ","),
           replaced(both, " ", "\t"),
           "i;j;v\n" + replaced(replaced(lower, " ", ";"), ".", ","),
           "row,col,value\n" + replaced(from_zero, " ", ","),
           "3 3 4\n" + lower,
           "3 3 5\n" + from_zero,
           "3\n" + lower,
           "3 4\n" + lower,
           "5\n" + both,
           "3 3\n" + both,
           "3 3 4 -1\n" + lower,
           "0 2 0 2\n" + from_zero,
           "1 3 1 3\n" + both,
           " 1.0e+00 1.0e+00 4.5e+00\n 2.0e+00 1.0e+00 -1.0e+00\n 2.0e+00 2.0e+00 5.0e+00\n "
           "3.0e+00 3.0e+00 6.0e+00\n",
           "# name: A\n# type: sparse matrix\n# nnz: 5\n# rows: 3\n# columns: 3\n" + both + "\n\n",
           "# name: t\n# type: matrix\n# rows: 4\n# columns: 3\n" + lower,
           "% size 3 x 3\n% Non Zeros 5\n" + both + "3 3 0.0\n",
           "%Mat Object: 1 MPI process\n% Size = 3 3 \nzzz = zeros(5,3);\nzzz = [\n" + both +
               "];\n A = spconvert(zzz);\n",
           "Mat Object: 1 MPI process\n  type: seqaij\nrow 0: (0, 4.5)  (1, -1.) \nrow 1: (0, -1.) "
           " (1, 5.) \nrow 2: (2, 6.) \n",
           "[row 0]\n (1,-1) (0,4.5)\n[row 1]\n (0,-1)\n (1,5)\n[row 2]\n (2,6)\n",
           "A =\n\n   (1,1)       4.5000\n   (2,1)      -1.0000\n   (2,2)       5.0000\n   (3,3)   "
           "    6.0000\n",
           "Compressed Column Sparse (rows = 3, cols = 3, nnz = 4 [44%])\n\n  (1, 1) -> 4.5\n  (2, "
           "1) -> -1\n  (2, 2) -> 5\n  (3, 3) -> 6\n",
           "  Coords\tValues\n  (0, 0)\t4.5\n  (1, 0)\t-1.0\n  (1, 1)\t5.0\n  (2, 2)\t6.0\n",
           "[[1, 1, 4.5],\n [2, 1, -1],\n [2, 2, 5],\n [3, 3, 6]]\n",
           "t = [1 1 4.5;\n2 1 -1;\n2 2 5;\n3 3 6];\n",
           "\"i\" \"j\" \"x\"\n\"1\" 1 1 4.5\n\"2\" 2 1 -1\n\"3\" 2 2 5\n\"4\" 3 3 6\n",
           "3 x 3 sparse Matrix of class \"dsCMatrix\", with 4 entries\n  i j    x\n1 1 1  4.5\n2 "
           "1 2 -1.0\n3 2 2  5.0\n4 3 3  6.0\n",
           ",row,col,data\n0,0,0,4.5\n1,1,0,-1\n2,1,1,5\n3,2,2,6\n",
           "** Stiffness\n*MATRIX, TYPE=STIFFNESS\n40,1, 40,1,  6.0\n7,1, 7,1,  4.5\n7,3, 7,1, "
           "-1.0\n7,3, 7,3,  5.0\n",
           "1 1 4\n1 1 0.5\n2 1 -1\n2 2 5\n3 3 6\n"}) {
    for (const std::string& form : {bytes, gzipped(replaced(bytes, "\n", "\r\n"))}) {
      SCOPED_TRACE(bytes);
      SymmetricMatrix a;
      EXPECT_NO_THROW(a = read_matrix(scratch_.file(form)));
      EXPECT_EQ(a.rows, (std::vector<Index>{0, 1, 1, 2}));
      EXPECT_EQ(a.values, (Numbers{4.5, -1, 5, 6}));
    }
  }
}

TEST_F(Exports, ASizeKeepsEmptyRowsAtTheEnd) {
  for (const char* bytes :
       {"4 4 2\n1 1 1\n2 2 1\n", "# nnz: 1\n# rows: 4\n# columns: 4\n1 1 1\n", "1 1 1\n4 4 0\n"})
    EXPECT_EQ(read_matrix(scratch_.file(bytes)).n, 4) << bytes;
  EXPECT_EQ(read_matrix(scratch_.file("1 1 4\n")).values, Numbers{4});
}

TEST_F(Exports, TripletsInDoubtAreRefused) {
  for (const auto& bad : Refusals{
           {"3 3 5\n1 1 4\n2 2 5\n", "line 1: the file declares 5 entries but holds 2"},
           {"# nnz: 3\n# rows: 2\n# columns: 2\n1 1 4\n2 2 5\n", "declares 3 entries but holds 2"},
           {"# nnz: 1\n# rows: 2\n# columns: 2\n3 3 4\n", "the index 3 passes"},
           {"2 3 2\n1 1 4\n2 3 5\n", "not square"},
           {"0 1 0 1\n0 0 4\n1 1 5\n1 2 -1\n", "one part of several"},
           {"1 1\n2 2 5\n3 3 6\n", "neither an entry nor the size"},
           {"1 1 4.5x\n2 2 5\n", "line 1: the value '4.5x' is not a number"},
           {"1 1 4\nx 2 5\n", "line 2: the row 'x' is not a whole number"},
           {"1 1 4\n2 2 5\n3 3\n", "line 3: the line has 2 numbers"},
           {"1 1\n2 2\n", "a row, a column and a real value"},
           {"1 1 4 0\n2 1 1 2\n2 2 5 0\n", "line 3: the line has 4 numbers"},
           {"0 0 4\n1 0 1\n0 1 2\n1 1 4\n", "(1, 0) is 1 but (0, 1) is 2"},
           {"A = [\n1 1 4\n];\nB = [\n1 1 4\n];\n", "line 4: a second variable"},
           {"row 0: (0, 4) (1\n", "the value is missing"},
           {"1 1 4\n3000000 3000000 x\n", "line 2"},
           {"1 1 4\n2000000000 2000000000 4\n", "cannot fill the diagonal"},
           {"4 1 0\n1 3 1\n0 1 2\n", "a dense matrix needs"},
           {"Dear reader,\n", "no Matrix Market"},
           {"%%MatrixMarket matrix coordinate real general\n%%AMGX rhs\n1 1 1\n1 1 4\n1\n2.5\n",
            "AMGX appends"}}) {
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, bad.second, [&] {
      read_matrix(scratch_.file(bad.first));
    })) << bad.first;
  }
}

TEST_F(Exports, AnIndexIsDroppedWhereTheFileShowsOne) {
  const std::string banner = "%%MatrixMarket ";
  for (const std::string& bytes : std::vector<std::string>{
           "\"1\" 1.5\n\"2\" 0\n\"3\" 300\n",
           "\"a b\",1.5\n\"c\",0\n\"(d)\",300\n",
           "ux 1.5\nuy 0\nuz 300\n",
           ",0\nux,1.5\nuy,0\nuz,300\n",
           "name,load\nux,1.5\nuy,0\nuz,300\n",
           "0 2\n0 1.5\n1 0\n2 300\n",
           "1 3\n1 1.5\n2 0\n3 300\n",
           "3 1\n1 1.5\n2 0\n3 300\n",
           "row,b\n1,1.5\n2,0\n3,300\n",
           "x\n1 1.5\n2 0\n3 300\n",
           "Index Value\n2 300\n0 1.5\n1 0\n",
           "node,f\n10,1.5\n20,0\n35,300\n",
           "node,dof,b\n7,1,1.5\n7,3,0\n40,1,300\n",
           "*CLOAD, REAL\n7, 1, 1.5\n7, 3, 0\n40, 1, 300\n",
           "i j x\n1 1 1.5\n3 1 300\n",
           "\"i\" \"j\" \"x\"\n\"1\" 1 1 1.5\n\"2\" 3 1 300\n",
           "3 1 2\n1 1 1.5\n3 1 300\n",
           "# type: sparse matrix\n# nnz: 2\n# rows: 3\n# columns: 1\n1 1 1.5\n3 1 300\n",
           "b =\n   (1,1)   1.5\n   (3,1)   300\n",
           "  (0, 0)\t1.5\n  (2, 0)\t300\n",
           "0: 1.5\n1: 0.\n2: 300.\n",
           "[1]   1.5   0.0 300.0\n",
           "     [,1]\n[1,]  1.5\n[2,]  0\n[3,]  300\n",
           "%Vec Object: 1 MPI process\nVec_0x1_1 = [\n1.5e+00\n0.0e+00\n3.0e+02\n];\n",
           "Vec Object: 2 MPI processes\n  type: mpi\nProcess [0]\n1.5\n0.\nProcess [1]\n300.\n",
           "b = [1.5; 0; 300];\n",
           "[1.5, 0, 300]",
           "[\n  1.5,\n  0,\n  300\n]\n",
           "[[1.5]\n [0. ]\n [300.]]\n",
           banner + "vector array real general\n3\n1.5\n0\n300\n",
           banner + "vector array float\n3 1\n1.5\n0\n300\n",
           banner + "vector coordinate real general\n3 2\n3 300\n1 1.5\n",
           banner + "matrix array real general\n3 1 3\n1.5\n0\n300\n"}) {
    SCOPED_TRACE(bytes);
    EXPECT_NO_THROW(EXPECT_EQ(vectors(bytes), (Numbers{1.5, 0, 300})));
    EXPECT_EQ(warning_, "");
  }
  EXPECT_EQ(vectors(banner + "matrix coordinate pattern general\n3 1 2\n1 1\n3 1\n"),
            (Numbers{1, 0, 1}));
  EXPECT_EQ(vectors("i,v\n0,1.5\n0,2\n1,3\n"), (Numbers{0, 0, 1, 1.5, 2, 3}));
}

TEST_F(Exports, WhatMayBeAnIndexGetsAWarningWhoseAdviceWorks) {
  for (const auto& [bytes, header] : Refusals{{"1 1.5\n2 0\n3 300\n", "row,b"},
                                              {"0,1.5\n1,0\n2,300\n", "row,b"},
                                              {"1 1 1.5\n2 1 0\n3 1 300\n", "row,column,b"},
                                              {"1,1,1.5\n1,2,0\n2,1,300\n", "node,dof,b"}}) {
    EXPECT_GT(vectors(bytes).size(), 3);
    EXPECT_NE(warning_.find(header), std::string::npos) << bytes;
    EXPECT_EQ(vectors(text(header, '\n', bytes)), (Numbers{1.5, 0, 300})) << bytes;
  }
  EXPECT_EQ(vectors("b,row\n1.5,1\n0,2\n300,3\n").size(), 6);
  EXPECT_NE(warning_.find("column 2 counts the rows"), std::string::npos);
  EXPECT_EQ(vectors("row,b\n2,1.5\n"), (Numbers{0, 1.5, 0}));
  EXPECT_NE(warning_.find("1 of the 3 rows, counted from 1"), std::string::npos);
}

TEST_F(Exports, OneVectorMayRunAlongItsLines) {
  for (const char* bytes : {"1 2 3 4 5\n6\n", "[1. 2. 3. 4.\n 5. 6.]\n", "[1] 1 2 3 4 5\n[6] 6\n",
                            "6\n1 2 3 4\n5 6\n"}) {
    EXPECT_EQ(vectors(bytes, 6), (Numbers{1, 2, 3, 4, 5, 6})) << bytes;
    EXPECT_EQ(warning_, "");
  }
  EXPECT_EQ(vectors("1 2 3 4\n5 6 7 8\n", 8), (Numbers{1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_NE(warning_.find("as one vector"), std::string::npos);
  EXPECT_EQ(read_permutation(scratch_.file("[1] 3 1\n[3] 2\n"), 3), (std::vector<Index>{2, 0, 1}));
}

TEST_F(Exports, RowsMayBeAnArrayOfAnyShape) {
  for (const char* shape :
       {"matrix array integer general\n2 2", "vector array integer general\n4"}) {
    const std::string path = scratch_.file(text("%%MatrixMarket ", shape, "\n5\n1\n2\n3\n"));
    EXPECT_EQ(read_rows(path, 5), (std::vector<Index>{4, 0, 1, 2})) << shape;
  }
}

TEST_F(Exports, VectorsInDoubtAreRefused) {
  for (const auto& bad : Refusals{
           {"1 1.5\n3 300\n", "name them in a header"},
           {"1,n/a\n2,0.5\n3,1\n", "matrix has 3; line 1, '1,n/a', is not all numbers"},
           {"node,x,y,z\n1,2,3,4\n", "has 1 rows but the matrix has 3"},
           {"node,f\n3,1.5\n1,2\n2,3\n", "in the order of their nodes"},
           {"row,b\n4,1.5\n", "the index 4 is out of range"},
           {"# nnz: 2\n# rows: 4\n# columns: 1\n1 1 1\n2 1 1\n", "has 4 rows but the matrix has 3"},
           {"# nnz: 2\n# rows: 3\n# columns: 1\n1 1 1\n", "declares 2 entries but holds 1"},
           {"1 2\n(3.5) 4\n5 6\n", "'(3.5)' is not a number"},
           {"1\n(1.5,2)\n3\n", "line 2"},
           {"1.0e+03 *\n1.5\n2\n3\n", "scales a rounded display"},
           {"%%MatrixMarket matrix array real general\n3 1 2\n1\n2\n3\n",
            "has 3 entries, not 2"}}) {
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, bad.second, [&] { return vectors(bad.first); }))
        << bad.first;
  }
}
// NOLINTEND(bugprone-suspicious-missing-comma)

}  // namespace
}  // namespace cholfact::test
