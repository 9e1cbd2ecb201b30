#include "cholfact/cholfact.hpp"

#include "contender.hpp"

namespace cholfact::bench {
namespace {

class Cholfact : public Contender {
 public:
  void analyse(const SymmetricMatrix& a) override {
    Options options;
    options.accel = BENCH_ON_GPU ? Accel::on : Accel::off;
    solver_ = Solver(options);
    solver_.analyse(a);
  }

  void factor(const SymmetricMatrix& a) override { solver_.factorize(a.values); }
  void solve(const DenseMatrix& b, DenseMatrix& x) override { solver_.solve(b.values, x.values); }

  [[nodiscard]] std::string describe() const override {
    const Statistics statistics = solver_.statistics();
    if (statistics.accel.used) return "cholfact on " + statistics.accel.device;
    // CPU times must not pass for the GPU's.
    if (BENCH_ON_GPU) throw Error(ErrorKind::resource, statistics.accel.reason);
    return "cholfact on " + std::to_string(statistics.threads) + " threads";
  }

  [[nodiscard]] Count nnz_l() const override { return solver_.statistics().nnz_l; }

 private:
  Solver solver_;
};

}  // namespace

std::unique_ptr<Contender> make_contender() {
  return std::make_unique<Cholfact>();
}

}  // namespace cholfact::bench
