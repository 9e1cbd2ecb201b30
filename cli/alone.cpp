#include "process.hpp"
#include "team.hpp"

namespace cholfact::cli {
namespace {

class Alone : public TeamWith<Solver> {
 public:
  [[nodiscard]] bool leads() const override { return true; }
  void together(const std::function<void()>& work) override { work(); }
  [[nodiscard]] bool all_have(std::size_t /*value*/) override { return true; }

  void describe(Report& report) override {
    // Completing a profile takes memory of its own.
    const Count peak = peak_bytes();
    report.statistics = solver_->statistics();
    report.ranks = {{.flops = static_cast<double>(report.statistics.flops),
                     .predicted_bytes = report.statistics.predicted_bytes,
                     .peak_bytes = peak,
                     .bytes_sent = 0}};
  }

 protected:
  Solver& make(Options options) override { return solver_.emplace(std::move(options)); }
};

}  // namespace

std::unique_ptr<Team> work_alone() {
  return std::make_unique<Alone>();
}

}  // namespace cholfact::cli
