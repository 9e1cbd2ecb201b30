#include "process.hpp"
#include "team.hpp"

namespace cholfact::cli {
namespace {

class Alone : public Team {
 public:
  [[nodiscard]] bool leads() const override { return true; }
  void together(const std::function<void()>& work) override { work(); }
  [[nodiscard]] bool all_have(std::size_t /*value*/) override { return true; }

  void analyse(const SymmetricMatrix& a, Options options) override {
    solver_ = Solver(std::move(options));
    solver_.analyse(a);
  }

  void factorize(std::span<const Scalar> values) override { solver_.factorize(values); }
  void solve(std::span<const Scalar> b, std::span<Scalar> x) override { solver_.solve(b, x); }
  [[nodiscard]] double logdet() const override { return solver_.logdet(); }

  void describe(Report& report) override {
    // Completing a profile takes memory of its own.
    const Count peak = peak_bytes();
    report.statistics = solver_.statistics();
    report.ranks = {{.flops = static_cast<double>(report.statistics.flops),
                     .predicted_bytes = report.statistics.predicted_bytes,
                     .peak_bytes = peak,
                     .bytes_sent = 0}};
  }

 private:
  Solver solver_;
};

}  // namespace

std::unique_ptr<Team> work_alone() {
  return std::make_unique<Alone>();
}

}  // namespace cholfact::cli
