#include <algorithm>
#include <array>

#include "cholfact/mpi.h"
#include "generators.hpp"
#include "mpi/world.hpp"
#include "support/c_handles.hpp"
#include "support/text.hpp"
#include "support/view.hpp"

namespace cholfact::test {
namespace {

using mpi::Communicator;
using test::rows_of;

mpi::Rows rows_of(const SymmetricMatrix& a, Range own, Stored stored) {
  const CallersMatrix rows(a, stored, {.compression = Compression::rows}, own);
  return {rows.starts, rows.indices, rows.values};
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
    for (const Stored triangle : {Stored::lower, Stored::upper, Stored::both}) {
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

TEST_F(Api, TheCInterfaceTakesEveryFormAndGivesRankZeroTheFactor) {
  on_ranks(5, [&](const Communicator& ranks) {
    const Range own = own_rows(ranks);
    auto options = cleared<cholfact_options>();
    options.block_size = options_.block_size;
    cholfact_solver* solver = nullptr;
    EXPECT_EQ(cholfact_mpi_create_f(MPI_Comm_c2f(ranks.handle()), &options, &solver), CHOLFACT_OK);
    const CSolver owner(solver);
    const DenseMatrix b = random_vectors(a_.n, 2);
    const DenseMatrix expected = rows_of(factored(shifted(a_, 2), options_).solve(b), own);
    for (const CallersMatrix& form : every_form(a_, own)) {
      EXPECT_EQ(analyse64(owner, form), CHOLFACT_OK) << cholfact_message();
      EXPECT_EQ(cholfact_factorize(solver, form.values.data(), 2, CHOLFACT_HOST), CHOLFACT_OK);
      DenseMatrix x = padded(rows_of(b, own), 1);
      cholfact_solve(solver, CHOLFACT_A, 2, x.values.data(), x.rows, x.values.data(), x.rows,
                     CHOLFACT_HOST);
      EXPECT_LE(relative_difference(x.values, padded(expected, 1).values), 1e-14);
    }

    // The last form counts from 1.
    Permutation order(held_by(0, ranks, a_).n);
    EXPECT_EQ(cholfact_export_p(solver, order.data()), CHOLFACT_OK);
    std::ranges::sort(order);
    for (Index k = 0; k < std::ssize(order); ++k) EXPECT_EQ(order[k], k + 1);
    EXPECT_TRUE(fails_as(CHOLFACT_BAD_INPUT, "for L is null",
                         cholfact_export_l(solver, nullptr, nullptr, nullptr)));
    EXPECT_TRUE(fails_as(CHOLFACT_BAD_INPUT, "memory is unknown (on rank 3)",
                         cholfact_factorize(solver, nullptr, 0, ranks.rank() == 3 ? 9 : 0)));
    options.size = ranks.rank() == 4 ? 0 : options.size;
    EXPECT_TRUE(fails_as(CHOLFACT_BAD_INPUT, "lack their size (on rank 4)",
                         cholfact_mpi_create(ranks.handle(), &options, &solver)));
    EXPECT_EQ(solver, nullptr);
  });
}

TEST_F(Api, RanksMustAgreeOnTheFormatTheShiftAndTheSystem) {
  on_ranks(5, [&](const Communicator& ranks) {
    const bool strays = ranks.rank() == 2;
    CallersMatrix own(a_, Stored::both, {.triangle = Triangle::upper}, own_rows(ranks));
    own.spoil(Triangle::lower, NAN);
    mpi::Solver solver(ranks.handle(), options_);
    const auto refuses = [](const char* words, const auto& call) {
      EXPECT_TRUE(fails_with(ErrorKind::bad_input, words, call));
    };
    refuses("differ in their compression or",
            [&] { solver.analyse(own.starts, own.indices, strays ? Format() : own.format); });
    own.analyse_with(solver);
    refuses("differ in their shift", [&] { solver.factorize(own.values, strays ? 1 : 0); });
    EXPECT_TRUE(fails_with(ErrorKind::not_positive_definite, "pivot",
                           [&] { solver.factorize(own.values, -9); }));
    solver.factorize(own.values);
    const DenseMatrix b = random_vectors(own_rows(ranks).size(), 1);
    refuses("differ in their system", [&] { solved(solver, strays ? System::l : System::a, b); });
  });
}

TEST_F(Api, SpreadRowsGetTheirPivotsAndKeepTheirPattern) {
  on_ranks(5, [&](const Communicator& ranks) {
    const Range own = own_rows(ranks);
    mpi::Rows rows = rows_of(a_, own, Stored::both);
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
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "row 500 differs",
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
      mpi::Rows rows = rows_of(a_, own_rows(ranks), Stored::upper);
      if (ranks.rank() == 2) spoil(rows);
      EXPECT_TRUE(fails_with(ErrorKind::bad_input, words, [&] { solver.analyse_rows(rows); }));
      expect_solves(ranks, solver, a_);
    };
    refuses("offsets must rise", [](mpi::Rows& rows) { rows.row_start.clear(); });
    refuses("(on rank 2)", [](mpi::Rows& rows) { ++rows.row_start.back(); });
    refuses("(500, -1) is outside", [](mpi::Rows& rows) { rows.columns.front() = -1; });
    refuses("is outside", [&](mpi::Rows& rows) { rows.columns.back() = a_.n; });
    refuses("(500, 500) is repeated", [](mpi::Rows& rows) { rows.columns[1] = 500; });
    refuses("give one triangle", [](mpi::Rows& rows) { rows.columns.front() = 0; });
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, "5 ranks passed", [&] { solver.analyse(a_); }));
  });
}

TEST_F(Api, BadValuesAndVectorsOnOneRankAreRefusedOnAllAndLoseNothing) {
  on_ranks(5, [&](const Communicator& ranks) {
    const bool spoils = ranks.rank() == 2;
    const mpi::Rows rows = rows_of(a_, own_rows(ranks), Stored::lower);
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
    refuses(ErrorKind::bad_input, "row 500 of column 1", {1, 2, {1, NAN}});
    refuses(ErrorKind::other, "overflows", {1, 2, {1, std::numeric_limits<Scalar>::max()}});
    EXPECT_EQ(solver.solve(b).values, x.values);
  });
}

TEST_F(Api, BadOptionsAndTheCallersOwnFailuresBecomeCommon) {
  EXPECT_TRUE(fails_with(ErrorKind::bad_input, "null", [] { mpi::Solver solver(MPI_COMM_NULL); }));
  on_ranks(3, [&](const Communicator& ranks) {
    options_.block_size = ranks.rank() == 1 ? 0 : 8;
    EXPECT_TRUE(fails_with(ErrorKind::bad_input,
                           "block_size must be at least 1, or -1 for the default (on rank 1)",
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
