#include <algorithm>
#include <array>

#include "generators.hpp"
#include "mpi/world.hpp"
#include "support/text.hpp"
#include "support/view.hpp"

namespace cholfact::test {
namespace {

using mpi::Communicator;

enum class Triangle { lower, upper, both };

mpi::Rows rows_of(const SymmetricMatrix& a, Range own, Triangle triangle) {
  std::vector<std::vector<std::pair<Index, Scalar>>> all(a.n);
  for (Index j = 0; j < a.n; ++j) {
    for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p) {
      const Index i = a.rows[p];
      if (triangle != Triangle::upper || i == j) all[i].emplace_back(j, a.values[p]);
      if (triangle != Triangle::lower && i != j) all[j].emplace_back(i, a.values[p]);
    }
  }
  mpi::Rows rows;
  for (Index i = own.begin; i < own.end; ++i) {
    for (const auto& [column, value] : all[i]) {
      rows.columns.push_back(column);
      rows.values.push_back(value);
    }
    rows.row_start.push_back(std::ssize(rows.columns));
  }
  return rows;
}

DenseMatrix rows_of(const DenseMatrix& x, Range own) {
  DenseMatrix part{own.size(), x.columns, std::vector<Scalar>(Count{own.size()} * x.columns)};
  copy(ConstView{x.values.data(), x.rows, x.columns, x.rows}.row_block(own),
       {part.values.data(), part.rows, part.columns, part.rows});
  return part;
}

class Api : public testing::Test {
 protected:
  Api() { options_.block_size = 16; }

  /// Of five ranks, the first and the fourth own no rows.
  [[nodiscard]] Range own_rows(const Communicator& ranks) const {
    const std::array<Index, 6> first{0, 0, 500, 501, 501, a_.n};
    return {first.at(ranks.rank()), first.at(ranks.rank() + 1)};
  }

  const SymmetricMatrix a_ = matrices::generate("solid:4,3,3");
  Options options_;
};

TEST_F(Api, SpreadRowsOfAnyTriangleGiveTheBitsOfAWholeMatrix) {
  on_ranks(5, [&](const Communicator& ranks) {
    const DenseMatrix b = random_vectors(a_.n, 40);
    mpi::Solver whole = factored(ranks, a_, options_);
    DenseMatrix x = whole.solve(held_by(0, ranks, b));
    EXPECT_EQ(x.columns, b.columns);
    x.rows = a_.n;
    x.values.resize(b.values.size());
    MPI_Bcast(x.values.data(), static_cast<int>(x.values.size()), MPI_DOUBLE, 0, ranks.handle());
    EXPECT_LE(backward_error(a_, x, b), 1e-14);

    mpi::Solver solver(ranks.handle(), options_);
    for (const Triangle triangle : {Triangle::lower, Triangle::upper, Triangle::both}) {
      const mpi::Rows rows = rows_of(a_, own_rows(ranks), triangle);
      solver.analyse_rows(rows);
      solver.factorize(rows.values);
      EXPECT_EQ(solver.logdet(), whole.logdet());
      DenseMatrix in_place = rows_of(b, own_rows(ranks));
      solver.solve(in_place.values, in_place.values);
      EXPECT_EQ(in_place.values, rows_of(x, own_rows(ranks)).values);
    }
  });
}

TEST_F(Api, SpreadRowsGetTheirPivotsAndKeepTheirPattern) {
  on_ranks(5, [&](const Communicator& ranks) {
    const Range own = own_rows(ranks);
    mpi::Rows rows = rows_of(a_, own, Triangle::both);
    mpi::Solver solver(ranks.handle(), options_);
    solver.analyse_rows(rows);
    solver.refactorize_rows(rows);
    const std::vector<Scalar> pivots = solver.pivots();
    const std::vector<Scalar> all = factored(a_, options_).pivots();
    EXPECT_EQ(pivots.size(), own.size());
    for (Index i = 0; i < own.size(); ++i) EXPECT_NEAR(pivots[i], all[own.begin + i], 1e-12);

    EXPECT_TRUE(
        fails_with(ErrorKind::bad_input, "on one rank", [&] { return solver.condition({}); }));
    if (own.begin == 500 && own.size() == 1) std::swap(rows.columns[0], rows.columns[1]);
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "row 501 differs",
                           [&] { solver.refactorize_rows(rows); }));
  });
}

TEST_F(Api, AnyRankMayHoldTheMatrixAndRankZeroChoosesTheOrdering) {
  on_ranks(3, [&](const Communicator& ranks) {
    Options options;
    if (ranks.rank() == 0) {
      options = options_;
      options.ordering = Ordering::given;
      options.permutation = random_permutation(a_.n, 1);
    }
    mpi::Solver solver(ranks.handle(), options);
    const SymmetricMatrix& a = held_by(2, ranks, a_);
    solver.analyse(a);
    solver.factorize(a.values);
    const DenseMatrix b = random_vectors(a.n, 1);
    EXPECT_LE(backward_error(a, solver.solve(b), b), 1e-14);
    EXPECT_EQ(solver.statistics().ordering, Ordering::given);
    EXPECT_EQ(solver.statistics().block_size, options_.block_size);
  });
}

TEST_F(Api, ThePredictionIsWhatEachRankThenDoes) {
  const SymmetricMatrix a = matrices::generate("laplace3d:16");
  options_.threads = 2;
  for (const int count : {1, 6, 16}) {
    on_ranks(count, [&](const Communicator& ranks) {
      const mpi::Prediction prediction = mpi::predict(a, count, options_);
      const mpi::RankLoad& predicted = prediction.ranks.at(ranks.rank());
      const mpi::Solver solver = factored(ranks, a, options_);
      EXPECT_EQ(solver.counted_bytes_sent(), predicted.bytes_sent);
      EXPECT_EQ(solver.load().flops, predicted.flops);
      EXPECT_EQ(solver.load().predicted_bytes, predicted.predicted_bytes);
      EXPECT_EQ(solver.statistics().predicted_bytes, prediction.statistics.predicted_bytes);
      EXPECT_EQ(solver.statistics().nnz_l, prediction.statistics.nnz_l);
    });
  }
}

TEST_F(Api, BadRowsOnOneRankAreRefusedOnAllAndLoseNothing) {
  on_ranks(5, [&](const Communicator& ranks) {
    mpi::Solver solver(ranks.handle());
    EXPECT_TRUE(fails_with(ErrorKind::other, "no analysis", [&] { solver.factorize({}); }));
    solver = factored(ranks, a_, options_);
    const auto refuses = [&](const char* words, const auto& spoil) {
      mpi::Rows rows = rows_of(a_, own_rows(ranks), Triangle::upper);
      if (ranks.rank() == 2) spoil(rows);
      EXPECT_TRUE(fails_with(ErrorKind::bad_input, words, [&] { solver.analyse_rows(rows); }));
      expect_solves(ranks, solver, a_);
    };
    refuses("row_start must rise", [](mpi::Rows& rows) { rows.row_start.clear(); });
    refuses("(on rank 2)", [](mpi::Rows& rows) { ++rows.row_start.back(); });
    refuses("(501, 0) is outside", [](mpi::Rows& rows) { rows.columns.front() = -1; });
    refuses("is outside", [&](mpi::Rows& rows) { rows.columns.back() = a_.n; });
    refuses("(501, 501) is repeated", [](mpi::Rows& rows) { rows.columns[1] = 500; });
    refuses("give one triangle", [](mpi::Rows& rows) { rows.columns.front() = 0; });
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "5 ranks passed", [&] { solver.analyse(a_); }));
  });
}

TEST_F(Api, BadValuesAndVectorsOnOneRankAreRefusedOnAllAndLoseNothing) {
  on_ranks(5, [&](const Communicator& ranks) {
    const bool spoils = ranks.rank() == 2;
    const mpi::Rows rows = rows_of(a_, own_rows(ranks), Triangle::lower);
    const DenseMatrix b = rows_of(random_vectors(a_.n, 2), own_rows(ranks));
    mpi::Solver solver(ranks.handle(), options_);
    solver.analyse_rows(rows);
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "values were given", [&] {
      solver.factorize(std::span(rows.values).subspan(spoils ? 1 : 0));
    }));
    EXPECT_TRUE(fails_with(ErrorKind::other, "no factor", [&] { return solver.solve(b); }));
    solver.factorize(rows.values);
    const DenseMatrix x = solver.solve(b);

    const auto refuses = [&](ErrorKind kind, const char* words, const DenseMatrix& spoiled) {
      EXPECT_TRUE(fails_with(kind, words, [&] { return solver.solve(spoils ? spoiled : b); }));
    };
    refuses(ErrorKind::bad_input, "1 columns here and 2", {1, 1, {1}});
    refuses(ErrorKind::bad_input, "have 2 rows", {2, 1, {1, 1}});
    refuses(ErrorKind::bad_input, "row 501 of column 2", {1, 2, {1, NAN}});
    refuses(ErrorKind::other, "overflows", {1, 2, {1, std::numeric_limits<Scalar>::max()}});
    EXPECT_EQ(solver.solve(b).values, x.values);
  });
}

TEST_F(Api, BadOptionsAndTheCallersOwnFailuresBecomeCommon) {
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "null", [] { mpi::Solver solver(MPI_COMM_NULL); }));
  on_ranks(3, [&](const Communicator& ranks) {
    options_.block_size = ranks.rank() == 1 ? 0 : 8;
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "block_size must be at least 1 (on rank 1)",
                           [&] { mpi::Solver solver(ranks.handle(), options_); }));
    EXPECT_TRUE(fails_with(ErrorKind::other, "%s 1 (on rank 1)", [&] {
      mpi::together(ranks.handle(), [&] {
        if (ranks.rank() > 0) throw std::runtime_error(text("%s ", ranks.rank()));
      });
    }));
  });
}

TEST_F(Api, TheCallersMessagesAreLeftAlone) {
  on_ranks(4, [&](const Communicator& ranks) {
    int received = -1;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, ranks.handle(), &request);
    mpi::Solver solver = factored(ranks, a_, options_);
    expect_solves(ranks, solver, a_);
    const int own = ranks.rank();
    MPI_Send(&own, 1, MPI_INT, own ^ 1, 0, ranks.handle());
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(received, own ^ 1);
  });
}

}  // namespace
}  // namespace cholfact::test
