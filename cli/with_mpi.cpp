#include <array>

#include "cholfact/mpi.hpp"
#include "launcher.hpp"
#include "mpi_session.hpp"
#include "process.hpp"
#include "team.hpp"

namespace cholfact::cli {
namespace {

Report::Rank figures_of(const mpi::RankLoad& load) {
  return {.flops = load.flops,
          .predicted_bytes = load.predicted_bytes,
          .predicted_bytes_sent = load.bytes_sent};
}

class Ranks : public TeamWith<mpi::Solver> {
 public:
  Ranks() {
    if (session_.size() > 1 || launched_ <= 1) return;
    throw Error(
        ErrorKind::resource,
        "the launcher has started several processes, but MPI finds this one alone; use the "
        "launcher of the MPI that cholfact was built with, or --no-mpi to run each by itself");
  }

  // The solver must end before MPI does.
  ~Ranks() override { solver_.reset(); }

  [[nodiscard]] bool leads() const override { return session_.rank() == 0; }
  void together(const std::function<void()>& work) override { mpi::together(MPI_COMM_WORLD, work); }

  [[nodiscard]] bool all_have(std::size_t value) override {
    std::array<std::uint64_t, 2> bits{value, ~std::uint64_t{value}};
    MPI_Allreduce(MPI_IN_PLACE, bits.data(), bits.size(), MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
    return (bits[0] & bits[1]) == 0;
  }

  void describe(Report& report) override {
    Report::Rank own = figures_of(solver_->load());
    together([&] {
      // Completing a profile takes memory of its own.
      own.peak_bytes = peak_bytes();
      report.statistics = solver_->statistics();
      report.ranks.resize(leads() ? session_.size() : 0);
      if (report.seconds.factor) own.bytes_sent = solver_->counted_bytes_sent();
    });
    static_assert(std::is_trivially_copyable_v<Report::Rank>);
    MPI_Gather(&own, sizeof own, MPI_BYTE, report.ranks.data(), sizeof own, MPI_BYTE, 0,
               MPI_COMM_WORLD);
  }

 protected:
  mpi::Solver& make(Options options) override {
    return solver_.emplace(MPI_COMM_WORLD, std::move(options));
  }

 private:
  /// Starting MPI changes the environment.
  long launched_ = launched_processes();
  MpiSession session_;
};

}  // namespace

std::unique_ptr<Team> join_ranks() {
  return std::make_unique<Ranks>();
}

void plan_ranks(const SymmetricMatrix& a, int ranks, const Options& options, Report& report) {
  const mpi::Prediction prediction = mpi::predict(a, ranks, options);
  report.statistics = prediction.statistics;
  for (const mpi::RankLoad& load : prediction.ranks) report.ranks.push_back(figures_of(load));
}

}  // namespace cholfact::cli
