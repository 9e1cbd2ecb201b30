#include "rank_problem.hpp"

#include <algorithm>

#include "accel_statistics.hpp"
#include "engines/offloaded_share.hpp"
#include "layout/load.hpp"
#include "node.hpp"

namespace cholfact::mpi {

FurtherWork RankProblem::Planned::cooperative_work() const {
  FurtherWork work{.is_of_part = true, .has_schur_rows = analysis->kept > 0};
  for (std::size_t s = 0; s < plan.part.shares.size(); ++s) {
    const Share& share = plan.part.shares[s];
    if (share.step_count() == 0) continue;
    const Count flagged = OffloadedShare::flagged_size(share, plan.layout.shares[s]);
    work.flops += flops_of(share, plan.layout.shares[s]);
    work.width = std::max(work.width, share.pivots.size());
    work.bytes = std::max(work.bytes, in_scalars(plan.storage, flagged) * scalar_bytes);
  }
  return work;
}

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
  std::shared_ptr<RankAnalysis> shared;
  std::shared_ptr<Planned> planned;
  std::optional<DeviceChoice> choice;
  Options own;
  ranks.all.together([&] { own = options; });
  const auto follow_leader = [&](auto&... choices) { (ranks.all.broadcast(choices, 0), ...); };
  follow_leader(own.matrix_type, own.precision, own.most_refinements, own.accuracy,
                own.null_tolerance);
  ranks.all.together([&] {
    shared = std::make_shared<RankAnalysis>(std::move(analysis));
    planned = std::make_shared<Planned>(shared, ranks.all, own.matrix_type != MatrixType::spd,
                                        storage_for(own, shared->kept > 0));
    own.block_size = shared->statistics.block_size;
    choice.emplace(shared->part.subforest.tree, threads, own, planned->cooperative_work());
  });
  ranks.all.together([&] { share_gpus(ranks.node, *choice, options.accel_memory); });
  ranks.all.together([&] { shared->statistics.analysis_profile = run.finish(); });
  return make(
      ranks, planned, options, [&] { return choice->make_factor(); }, nullptr);
}

std::unique_ptr<RankProblem> RankProblem::sibling(Ranks ranks, const Options& options) const {
  return make(
      ranks, planned_, options, [&] { return DeviceChoice::sibling_of(*subforest_); }, &factor_);
}

std::unique_ptr<Problem> RankProblem::in_double(const Options& own, std::string_view reason) const {
  std::shared_ptr<Planned> planned;
  std::optional<DeviceChoice> choice;
  ranks_.all.together([&] {
    planned = std::make_shared<Planned>(planned_->analysis, ranks_.all, false, Storage::doubles);
    choice.emplace(DeviceChoice::in_double(*subforest_, reason, planned->cooperative_work()));
  });
  ranks_.all.together([&] { share_gpus(ranks_.node, *choice, choice->memory_left()); });
  return make(
      ranks_, planned, own, [&] { return choice->make_factor(); }, nullptr);
}

void RankProblem::release(std::string_view reason) {
  factor_.disconnect();
  has_memory_ = false;
  ranks_.all.together([&] { Problem::release(reason); });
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
