#include "api/local_solver.hpp"

#include <utility>

#include "analysis/input/triangle.hpp"
#include "api/device_choice.hpp"
#include "api/device_policy.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact {

/// What the solvers of one analysis share.
struct LocalSolver::Analysed {
  Analysis analysis;
  OwnRows own;
  Mirrors mirrors;
};

class LocalSolver::LocalProblem final : public Problem {
 public:
  LocalProblem(std::shared_ptr<const Analysed> analysed, std::unique_ptr<FallbackFactor> factor,
               const Options& options)
      : analysed_(std::move(analysed)),
        pattern_(analysed_->analysis.tree),
        factor_(std::move(factor)),
        meter_(factor_->flops(), options.on_progress),
        right_hand_sides_(options.right_hand_sides) {}

  [[nodiscard]] std::unique_ptr<Problem> sibling(const Options& options) const {
    return std::make_unique<LocalProblem>(analysed_, DeviceChoice::sibling_of(*factor_), options);
  }

  [[nodiscard]] const Analysis& analysis() const { return analysed_->analysis; }
  [[nodiscard]] const OwnRows& own_rows() const override { return analysed_->own; }
  [[nodiscard]] const AnalysedPattern& pattern() const override { return pattern_; }
  [[nodiscard]] Factor& factor() override { return *factor_; }
  [[nodiscard]] FallbackFactor& own_factor() override { return *factor_; }
  [[nodiscard]] Meter& meter() override { return meter_; }

  [[nodiscard]] double check_symmetry(StagedValues& values) const override {
    if (analysed_->mirrors.empty()) return 0;
    const Values on_host = values.on_host();
    return analysed_->mirrors.check_values(on_host.entries, on_host.shift, factor_->threads());
  }

  void follow(const Values& values) override {
    if (values.memory == Memory::host || std::exchange(has_seen_gpu_memory_, true)) return;
    if (auto moved = DeviceChoice::beside(values, *factor_)) factor_ = std::move(moved);
  }

  void reserve() override { factor_->reserve(); }
  void update_statistics() override {}

  [[nodiscard]] Statistics statistics() const override {
    const auto& [analysis, own, mirrors] = *analysed_;
    Statistics result = analysis.statistics;
    result.threads = factor_->threads();
    result.accel = factor_->accel_statistics();
    const Count kept = analysis.tree.bytes() + analysis.records.bytes() + own.fingerprint.bytes() +
                       mirrors.bytes();
    // malloc keeps some of what the analysis has freed, and more for each thread.
    const Count unreturned = std::min(result.predicted_bytes / 4, Count{4 + result.threads} << 20);
    result.predicted_bytes =
        std::max(result.predicted_bytes, kept + unreturned + factor_->bytes(right_hand_sides_));
    return result;
  }

  [[nodiscard]] Count nnz_l() const override { return analysed_->analysis.statistics.nnz_l; }

 private:
  std::shared_ptr<const Analysed> analysed_;
  TreePattern pattern_;
  std::unique_ptr<FallbackFactor> factor_;
  Meter meter_;
  Index right_hand_sides_;
  bool has_seen_gpu_memory_ = false;
};

LocalSolver::LocalSolver(Options options) : SolverCore(std::move(options)) {
  check_options(this->options());
}

const Analysis* LocalSolver::latest_analysis() const {
  return has_analysis() ? &static_cast<const LocalProblem&>(analysed()).analysis() : nullptr;
}

void LocalSolver::analyse_after(const Analysis* earlier, const SymmetricMatrix& a) {
  const Numbering numbering(1);
  const int threads = options().threads;
  AnalysisRun run(options());
  check_pattern(a, threads);
  OwnRows own{a.n, {0, a.n}, std::ssize(a.rows), {a.column_start, a.rows, threads}};
  plan({reanalyse_for_device(a, earlier, options(), run), std::move(own), {}}, run);
}

void LocalSolver::analyse_after(const Analysis* earlier, Indices starts, Indices indices,
                                Format format) {
  const Numbering numbering(format.base);
  AnalysisRun run(options());
  Workers& workers = run.workers();
  Compressed lines =
      copy_lines(starts, indices, format, 0, count_lines(starts, indices, format), workers);
  const Index n = lines.line_count();
  OwnRows own{n, {0, n}, indices.size(), {lines.start, lines.indices, options().threads}};
  own.base = format.base;
  ReadTriangle read = read_triangle(std::move(lines), format, workers);
  Analysis analysis =
      reanalyse_for_device(std::exchange(read.pattern, {}), earlier, options(), run);
  analysis.tree.read_values_from(std::exchange(read.sources, {}), indices.size());
  plan({std::move(analysis), std::move(own), std::move(read.mirrors)}, run);
}

void LocalSolver::plan(Analysed analysed, AnalysisRun& run) {
  run.begin(AnalysisStep::plan);
  // Much of the ordering's memory was in small blocks, which would stay beside the factor.
  if (analysed.analysis.statistics.predicted_bytes > Count{32} << 20) return_freed_memory();
  const auto shared = std::make_shared<Analysed>(std::move(analysed));
  clear();
  DeviceChoice choice(shared->analysis.tree, thread_count(options().threads), options());
  if (const auto gpu = choice.claim_gpu(0)) choice.open_gpu(gpu->number, options().accel_memory, 1);
  std::unique_ptr<FallbackFactor> factor = choice.make_factor();
  shared->analysis.statistics.analysis_profile = run.finish();
  adopt(std::make_unique<LocalProblem>(shared, std::move(factor), options()));
}

void LocalSolver::check_can_share(const Problem& other) const {
  if (dynamic_cast<const LocalProblem*>(&other) != nullptr) return;
  fail(ErrorKind::bad_input, "a solver of one process cannot share an analysis across ranks");
}

std::unique_ptr<Problem> LocalSolver::sibling_of(const Problem& other) const {
  return static_cast<const LocalProblem&>(other).sibling(options());
}

}  // namespace cholfact
