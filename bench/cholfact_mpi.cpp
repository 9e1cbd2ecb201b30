#include "across_ranks.hpp"

namespace cholfact::bench {
namespace {

Options one_core_a_rank(MatrixType type) {
  Options options;
  options.matrix_type = type;
  options.threads = 1;
  options.accel = Accel::off;
  return options;
}

class CholfactMpi : public AcrossRanks {
 public:
  explicit CholfactMpi(MatrixType type) : solver_(MPI_COMM_WORLD, one_core_a_rank(type)) {}

  void analyse(const SymmetricMatrix& a) override { solver_.analyse(a); }
  void factor(const SymmetricMatrix& a) override { solver_.factorize(a.values); }
  void solve(const DenseMatrix& b, DenseMatrix& x) override { solver_.solve(b.values, x.values); }

  [[nodiscard]] std::string describe() const override { return "cholfact" + on_ranks(); }
  [[nodiscard]] Count nnz_l() const override { return solver_.statistics().nnz_l; }

 private:
  mpi::Solver solver_;
};

}  // namespace

std::unique_ptr<Contender> make_contender(MatrixType type) {
  return std::make_unique<CholfactMpi>(type);
}

}  // namespace cholfact::bench
