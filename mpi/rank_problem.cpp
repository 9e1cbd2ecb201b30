#include "rank_problem.hpp"

#include <algorithm>

#include "accel_statistics.hpp"
#include "engines/offloaded_share.hpp"
#include "layout/load.hpp"
#include "node.hpp"

namespace cholfact::mpi {
namespace {

FurtherWork cooperative_work(const RankPart& part, const RankLayout& layout) {
  FurtherWork work{.is_of_part = true};
  for (std::size_t s = 0; s < part.shares.size(); ++s) {
    const Share& share = part.shares[s];
    if (share.step_count() == 0) continue;
    work.flops += flops_of(share, layout.shares[s]);
    work.width = std::max(work.width, share.pivots.size());
    work.bytes =
        std::max(work.bytes, OffloadedShare::flagged_size(share, layout.shares[s]) * scalar_bytes);
  }
  return work;
}

}  // namespace

RankProblem::RankProblem(Ranks ranks, std::shared_ptr<const Planned> planned,
                         std::unique_ptr<FallbackFactor> subforest, const Options& options,
                         bool any_listens)
    : ranks_(ranks),
      planned_(std::move(planned)),
      pattern_(ranks.all, analysis()),
      subforest_(std::move(subforest)),
      alarm_(ranks.all, any_listens),
      meter_(subforest_->flops(), alarm_.around(options.on_progress)),
      factor_(ranks, planned_->plan, analysis().own, *subforest_, alarm_, options.transport),
      statistics_(analysis().statistics) {
  statistics_.threads = subforest_->threads();
}

template <class MakeSubforest>
std::unique_ptr<RankProblem> RankProblem::make(Ranks ranks,
                                               const std::shared_ptr<const Planned>& planned,
                                               const Options& options,
                                               const MakeSubforest& make_subforest,
                                               const RankFactor* sibling) {
  const bool any_listens = ranks.all.any(options.on_progress != nullptr);
  std::unique_ptr<RankProblem> problem;
  ranks.all.together([&] {
    // NOLINTNEXTLINE(modernize-make-unique): the constructor is private
    problem.reset(new RankProblem(ranks, planned, make_subforest(), options, any_listens));
  });
  problem->factor_.connect(sibling);
  const auto vectors = static_cast<Index>(ranks.all.largest(Count{options.right_hand_sides}));
  ranks.all.together([&] { problem->predict_load(vectors); });
  problem->statistics_.predicted_bytes = ranks.all.largest(problem->load_.predicted_bytes);
  problem->statistics_.accel = combine(ranks.all, *problem->subforest_, problem->load_.flops);
  return problem;
}

std::unique_ptr<RankProblem> RankProblem::plan(Ranks ranks, RankAnalysis analysis,
                                               const Options& options, int threads,
                                               AnalysisRun& run) {
  std::shared_ptr<Planned> planned;
  std::optional<DeviceChoice> choice;
  Options own;
  ranks.all.together([&] { own = options; });
  const auto follow_leader = [&](auto&... choices) { (ranks.all.broadcast(choices, 0), ...); };
  follow_leader(own.matrix_type, own.most_refinements, own.accuracy, own.null_tolerance);
  ranks.all.together([&] {
    planned = std::make_shared<Planned>(std::move(analysis), ranks.all,
                                        own.matrix_type != MatrixType::spd);
    const RankPart& part = planned->analysis.part;
    own.block_size = planned->analysis.statistics.block_size;
    choice.emplace(part.subforest.tree, threads, own, cooperative_work(part, planned->plan.layout));
  });
  ranks.all.together([&] { share_gpus(ranks.node, *choice, options.accel_memory); });
  ranks.all.together([&] { planned->analysis.statistics.analysis_profile = run.finish(); });
  return make(
      ranks, planned, options, [&] { return choice->make_factor(); }, nullptr);
}

std::unique_ptr<RankProblem> RankProblem::sibling(Ranks ranks, const Options& options) const {
  return make(
      ranks, planned_, options, [&] { return DeviceChoice::sibling_of(*subforest_); }, &factor_);
}

bool RankProblem::is_on(const Communicator& communicator) const {
  int relation = MPI_UNEQUAL;
  MPI_Comm_compare(communicator.handle(), ranks_.all.handle(), &relation);
  return relation == MPI_IDENT || relation == MPI_CONGRUENT;
}

double RankProblem::check_symmetry(StagedValues& values) const {
  if (!analysis().mirrors) return 0;
  ranks_.all.together([&] { values.on_host(); });
  return analysis().mirrors->check(ranks_.all, values.on_host(), subforest_->threads());
}

void RankProblem::predict_load(Index vectors) {
  load_ =
      load_of(planned_->plan, vectors, factor_.has_shares_on_gpu() ? Memory::gpu : Memory::host);
  if (analysis().mirrors) load_.predicted_bytes += analysis().mirrors->bytes();
  load_.predicted_bytes =
      std::max(load_.predicted_bytes + subforest_->bytes(vectors), statistics_.predicted_bytes);
}

void RankProblem::reserve() {
  factor_.reconnect();
  if (!has_memory_) {
    Count bytes = 0;
    ranks_.all.together(
        [&] { bytes = subforest_->unreserved_bytes() + factor_.unreserved_bytes(); });
    ranks_.all.together([&] { require_node_memory(ranks_.node, bytes); });
  }
  ranks_.all.together([&] {
    subforest_->reserve();
    factor_.reserve();
  });
  has_memory_ = true;
}

void RankProblem::update_statistics() {
  if (statistics_.accel.used) statistics_.accel = combine(ranks_.all, *subforest_, load_.flops);
}

Statistics RankProblem::statistics() const {
  Statistics result = statistics_;
  result.transport = factor_.transport();
  return result;
}

}  // namespace cholfact::mpi
