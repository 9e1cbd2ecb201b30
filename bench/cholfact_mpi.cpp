#include "across_ranks.hpp"

namespace cholfact::bench {
namespace {

Options one_core_a_rank() {
  Options options;
  options.threads = 1;
  options.accel = Accel::off;
  return options;
}

class CholfactMpi : public AcrossRanks {
 public:
  void analyse(const SymmetricMatrix& a) override { solver_.analyse(a); }
  void factor(const SymmetricMatrix& a) override { solver_.factorize(a.values); }
  void solve(const DenseMatrix& b, DenseMatrix& x) override { solver_.solve(b.values, x.values); }

  [[nodiscard]] std::string describe() const override { return "cholfact" + on_ranks(); }
  [[nodiscard]] Count nnz_l() const override { return solver_.statistics().nnz_l; }

 private:
  mpi::Solver solver_{MPI_COMM_WORLD, one_core_a_rank()};
};

}  // namespace

std::unique_ptr<Contender> make_contender() {
  return std::make_unique<CholfactMpi>();
}

}  // namespace cholfact::bench
