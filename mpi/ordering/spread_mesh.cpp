#include "ordering/spread_mesh.hpp"

#include "gpu/resident_plan.hpp"
#include "ordering/dealing.hpp"
#include "ordering/domains.hpp"
#include "ordering/joined_fronts.hpp"
#include "ordering/spread_landmarks.hpp"

namespace cholfact::mpi {
namespace {

/// Collective. What the leader decides, on all processes.
template <class Decide>
bool leader_finds(const Post& post, const Decide& decide) {
  bool truth = false;
  post.on_leader([&] { truth = decide(); });
  return post.processes().any(truth);
}

/// Whether one process would start with level cuts, if this is a mesh.
bool starts_with_level_cuts(const Slice& slice, const OrderingContext& context) {
  const Options& options = context.options;
  const Post& post = context.post;
  if (post.ranks() == 1 || slice.entry_count <= most_entries_for_amd_alone) return false;
  Count least_envelope = 0;
  bool lacks_diagonal = false;
  for (Index j = slice.columns.begin; j < slice.columns.end; ++j) {
    least_envelope += slice.column(j).empty() ? 1 : slice.column(j).back() - j + 1;
    lacks_diagonal |= slice.column(j).empty() || slice.column(j).front() != j;
  }
  lacks_diagonal = post.processes().any(lacks_diagonal);
  post.add_up({&least_envelope, 1});
  return leader_finds(post, [&] {
    return (options.ordering == Ordering::automatic || options.ordering == Ordering::nd) &&
           context.rebuild == nullptr && options.schur_rows.empty() &&
           !Effort(options, nullptr).is_best() &&
           (!lacks_diagonal || options.matrix_type != MatrixType::indefinite) &&
           static_cast<double>(least_envelope) >
               most_fill_of_band * static_cast<double>(slice.entry_count);
  });
}

struct Eliminated {
  Domains domains;
  /// The leader's.
  Top top;
  Attempt search{};
};

std::optional<Eliminated> eliminate_mesh(const Slice& slice, const OrderingContext& context) {
  const Post& post = context.post;
  Workers& workers = context.workers;
  const Index n = slice.slicing.n;
  post.together([&] { context.run.begin(AnalysisStep::graph); });
  std::optional<SlicedGraph> graph(std::in_place, post, slice);
  if (!graph->is_plain_mesh(post, workers)) return std::nullopt;

  post.together([&] { context.run.begin(AnalysisStep::ordering); });
  std::optional<dissection::Located> located = locate_vertices(post, *graph, workers);
  if (!located) return std::nullopt;
  Eliminated result;
  result.search = {static_cast<double>(graph->whole.arcs),
                   located->has_thin_levels ? gain_on_thin_levels : usual_gain};
  TopCuts cuts(post, n, std::move(located->points), workers);
  std::vector<int> owners;
  std::vector<int> leader;
  post.together([&] {
    owners = deal(cuts.domains, post.size());
    leader.resize(cuts.separators.size());
  });
  MovedParts domains(post, *graph, cuts, cuts.domains, owners);
  const MovedParts top(post, *graph, cuts, cuts.separators, leader);
  graph.reset();
  cuts.points = Array<dissection::Point>();
  post.together([&] {
    result.domains = Domains(std::move(domains), owners.size(), n, workers);
    context.run.begin(AnalysisStep::counts);
  });

  const Mail<RootRow> root_rows = post.exchange<RootRow>([&](const auto& send) {
    for (const RootRow row : result.domains.root_rows) send(0, row);
  });
  post.on_leader([&] { result.top = Top(top, leader.size(), root_rows.items, n, workers); });
  return result;
}

/// Collective, and only the leader's result is whole.
Statistics statistics_of(const Post& post, const Eliminated& mesh) {
  struct Totals {
    void merge(const Totals& other) {
      nnz_l += other.nnz_l;
      flops = std::min(flops, std::numeric_limits<Count>::max() - other.flops) + other.flops;
    }

    Count nnz_l;
    Count flops;
  };
  Totals totals =
      post.merged(Totals{mesh.domains.elimination.nnz_l, mesh.domains.elimination.flops});
  totals.merge({mesh.top.elimination.nnz_l, mesh.top.elimination.flops});
  Statistics statistics;
  statistics.nnz_l = totals.nnz_l;
  statistics.flops = totals.flops;
  statistics.ordering = Ordering::nd;
  // The top's lists and counts.
  statistics.predicted_bytes = 200 * Count{mesh.top.elimination.n()};
  return statistics;
}

}  // namespace

std::optional<SpreadOrdering> order_spread_mesh(const Slice& slice,
                                                const OrderingContext& context) {
  if (!starts_with_level_cuts(slice, context)) return std::nullopt;
  const std::optional<Eliminated> mesh = eliminate_mesh(slice, context);
  if (!mesh) return std::nullopt;
  const Post& post = context.post;
  GpuForecast* const forecast = context.forecast;
  SpreadOrdering result;
  result.statistics = statistics_of(post, *mesh);
  const auto flops = static_cast<double>(result.statistics.flops);
  const auto search_pays = [&] {
    const Effort effort(context.options, [&](double some) { return forecast->is_used(some); });
    return effort.pays_for(mesh->search, {flops, static_cast<double>(result.statistics.nnz_l)});
  };
  if (leader_finds(post, search_pays)) return std::nullopt;

  post.together([&] {
    check_flops(result.statistics);
    context.run.begin(AnalysisStep::supernodes);
  });
  std::optional<JoinedFronts> joined;
  if (leader_finds(post, [&] { return forecast->may_be_resident(flops); })) {
    joined.emplace(post, mesh->domains, mesh->top, gpu_costs, context.workers);
    if (!leader_finds(post, [&] { return forecast->confirm(flops, joined->fronts); }))
      joined.reset();
  }
  if (!joined) joined.emplace(post, mesh->domains, mesh->top, cpu_costs, context.workers);
  result.positions = joined->positions(post, slice.slicing);
  result.fronts = std::move(joined->fronts);
  return result;
}

}  // namespace cholfact::mpi
