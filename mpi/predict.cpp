#include "cholfact/mpi.hpp"
#include "cpu/cpu_plan.hpp"
#include "gpu/library.hpp"
#include "layout/load.hpp"
#include "parts/analysis.hpp"
#include "support/checks.hpp"
#include "support/float_environment.hpp"
#include "support/text.hpp"

namespace cholfact::mpi {

Prediction predict(const SymmetricMatrix& a, int ranks, const Options& options) {
  const FloatEnvironment environment;
  if (ranks < 1) fail(ErrorKind::bad_input, "a prediction needs at least one rank");
  check_options(options);
  check_pattern(a);
  AnalysisRun run(options);
  auto [parts, statistics, leaders_bytes, dictated, fronts, kept] =
      analyse_slices(Post(ranks), Slice::of_whole(a), InputLayout::on_first_rank(a, ranks), options,
                     run, run.workers(), SharingCosts());
  const Count analysing = statistics.predicted_bytes;
  statistics.threads = std::max(options.threads, 1);
  statistics.accel.linked = is_accel_linked();
  statistics.accel.reason = "the plan is for ranks without one";

  const auto sizes =
      MessageSizes::for_blocks(statistics.block_size, Communicator::default_longest_message);
  Prediction prediction;
  for (const RankPart& part : parts) {
    RankLoad load = load_of({part, static_cast<int>(prediction.ranks.size()), sizes,
                             options.matrix_type != MatrixType::spd},
                            options.right_hand_sides);
    load.predicted_bytes +=
        CpuPlan(part.subforest.tree, statistics.threads).bytes(options.right_hand_sides);
    load.predicted_bytes =
        std::max(load.predicted_bytes, analysing + (prediction.ranks.empty() ? leaders_bytes : 0));
    statistics.predicted_bytes = std::max(statistics.predicted_bytes, load.predicted_bytes);
    prediction.ranks.push_back(load);
  }
  statistics.analysis_profile = run.finish();
  prediction.statistics = std::move(statistics);
  return prediction;
}

}  // namespace cholfact::mpi
