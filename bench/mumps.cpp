#include <dmumps_c.h>

#include <array>
#include <cstdlib>

#include "across_ranks.hpp"
#include "analysis/analysis.hpp"
#include "factor/blas.hpp"
#include "support/text.hpp"

namespace cholfact::bench {
namespace {

constexpr bool takes_our_ordering = BENCH_SAME_ORDERING;

enum class Phase { start = -1, end = -2, analyse = 1, factor = 2, solve = 3 };

/// MUMPS with its defaults, and with rank 0 working too.
class Mumps : public AcrossRanks {
 public:
  explicit Mumps(MatrixType type) {
    // With its own threads, Scotch orders differently on every run.
    setenv("SCOTCH_PTHREAD_NUMBER", "1", 0);
    mumps_.sym = type == MatrixType::spd ? 1 : 2;
    mumps_.par = 1;
    mumps_.comm_fortran = MPI_Comm_c2f(MPI_COMM_WORLD);
    run(Phase::start);
    for (const int stream : {1, 2, 3}) control(stream) = 0;
  }

  ~Mumps() override {
    mumps_.job = static_cast<int>(Phase::end);
    dmumps_c(&mumps_);
  }

  void analyse(const SymmetricMatrix& a) override {
    for (Index j = 0; j < a.n; ++j) {
      for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p) {
        rows_.push_back(a.rows[p] + 1);
        columns_.push_back(j + 1);
      }
    }
    mumps_.n = a.n;
    mumps_.nnz = std::ssize(rows_);
    mumps_.irn = rows_.data();
    mumps_.jcn = columns_.data();
    on_leader([&] {
      if (!takes_our_ordering) return;
      AnalysisRun run({});
      positions_ = inverse(analyse_pattern(a, {}, run).tree.permutation);
      for (Index& position : positions_) ++position;
      mumps_.perm_in = positions_.data();
      control(7) = 1;
    });
    run(Phase::analyse);
  }

  void factor(const SymmetricMatrix& a) override {
    // MUMPS only reads them.
    mumps_.a = const_cast<Scalar*>(a.values.data());
    run(Phase::factor);
  }

  void solve(const DenseMatrix& b, DenseMatrix& x) override {
    x.values = b.values;
    mumps_.rhs = x.values.data();
    mumps_.nrhs = b.columns;
    mumps_.lrhs = b.rows;
    run(Phase::solve);
  }

  /// The entries are asked for as the pattern of a sparse right-hand side.
  void invert(const SymmetricMatrix& a, std::vector<Scalar>& z) override {
    std::vector<MUMPS_INT> starts(a.column_start.begin(), a.column_start.end());
    for (MUMPS_INT& start : starts) ++start;
    std::vector<MUMPS_INT> rows = rows_;
    control(30) = 1;
    mumps_.nrhs = mumps_.lrhs = static_cast<MUMPS_INT>(largest(a.n));
    on_leader([&] {
      mumps_.nz_rhs = static_cast<MUMPS_INT>(rows.size());
      mumps_.irhs_ptr = starts.data();
      mumps_.irhs_sparse = rows.data();
      mumps_.rhs_sparse = z.data();
    });
    run(Phase::solve);
  }

  [[nodiscard]] std::string describe() const override {
    constexpr std::array orderings{"AMD", "cholfact's ordering", "AMF", "Scotch", "PORD", "METIS",
                                   "QAMD"};
    return text("MUMPS " MUMPS_VERSION " with ", orderings.at(result(7)), on_ranks());
  }

  /// With the zeros that pad its fronts. A negative count is in millions.
  [[nodiscard]] Count nnz_l() const override {
    return result(29) >= 0 ? result(29) : Count{result(29)} * -1'000'000;
  }

 private:
  /// ICNTL and INFOG, numbered as in MUMPS's manual.
  MUMPS_INT& control(int number) { return mumps_.icntl[number - 1]; }
  [[nodiscard]] MUMPS_INT result(int number) const { return mumps_.infog[number - 1]; }

  void run(Phase phase) {
    constexpr int workspace_too_small = -9;
    constexpr int largest_margin = 1000;
    mumps_.job = static_cast<int>(phase);
    dmumps_c(&mumps_);
    // Its dynamic scheduling can outgrow its estimate, and the remedy is a wider margin.
    while (result(1) == workspace_too_small && (control(14) *= 2) <= largest_margin) {
      dmumps_c(&mumps_);
    }
    if (result(1) < 0)
      fail(ErrorKind::other, "MUMPS failed with INFOG ", result(1), ", ", result(2));
  }

  /// Each rank has one core, as cholfact's have.
  SerialBlas serial_blas_;
  DMUMPS_STRUC_C mumps_{};
  std::vector<MUMPS_INT> rows_;
  std::vector<MUMPS_INT> columns_;
  std::vector<MUMPS_INT> positions_;
};

}  // namespace

std::unique_ptr<Contender> make_contender(MatrixType type) {
  return std::make_unique<Mumps>(type);
}

}  // namespace cholfact::bench
