#include "ordering/on_leader.hpp"

#include "mapping/bundles.hpp"
#include "ordering/shared_search.hpp"

namespace cholfact::mpi {
namespace {

bool has_crowd(const std::vector<Supernode>& fronts) {
  std::vector<std::size_t> children(fronts.size());
  return std::ranges::any_of(fronts, [&](const Supernode& front) {
    return front.parent != none && ++children[front.parent] == least_crowd;
  });
}

Outline rebuilt(Pattern pattern, const OrderingContext& context) {
  Analysis analysis = (*context.rebuild)(pattern, context.run.workers());
  AssemblyTree& tree = analysis.tree;
  analysis.statistics.predicted_bytes = 2 * tree.bytes();
  const auto flops = static_cast<double>(analysis.statistics.flops);
  if (context.forecast->may_be_resident(flops)) context.forecast->confirm(flops, tree.fronts);
  return {{std::move(tree.permutation), std::move(tree.fronts)},
          std::move(tree.dictated),
          std::move(analysis.statistics),
          {}};
}

}  // namespace

SpreadOrdering spread_outline(const Post& post, Slicing slicing, Pattern whole, Outline outline,
                              Workers& workers) {
  using Position = SpreadOrdering::Position;
  SpreadOrdering result;
  Array<Position> positions;
  std::vector<Count> firsts;
  post.together([&] {
    firsts.resize(post.size() + 1);
    if (!post.leads()) return;
    for (int process = 0; process <= post.size(); ++process)
      firsts[process] = slicing.first(process);
    const Permutation& order = outline.partition.permutation;
    positions.resize(slicing.n);
    for (Index j = 0; j < slicing.n; ++j) positions[order[j]] = {j, j};
    for (Index k = 0; k < std::ssize(outline.dictated); ++k)
      positions[outline.dictated[k]].place = k;
    result.dictated = std::move(outline.dictated);
    result.kept = outline.kept;
    result.statistics = std::move(outline.statistics);
    Count& peak = result.statistics.predicted_bytes;
    if (post.ranks() > 1 && has_crowd(outline.partition.supernodes)) {
      const AssemblyTree tree = build_assembly_tree(whole, std::move(outline.partition), workers);
      peak = std::max(peak, tree.bytes() + bytes_of(positions));
      std::tie(result.fronts, result.unshared) = bundle_crowds(tree, post.ranks());
    } else {
      result.fronts = std::move(outline.partition.supernodes);
    }
    peak += bytes_of(whole.start, whole.rows);
  });
  result.positions = post.exchange<Position>(positions, firsts).items;
  return result;
}

SpreadOrdering order_on_leader(const Slice& slice, const OrderingContext& context) {
  const Post& post = context.post;
  AnalysisRun& run = context.run;
  const WholePattern whole(post, slice);
  const Pattern pattern{whole.start, whole.rows};
  Outline outline;
  post.together([&] {
    if (!post.leads()) run.begin(AnalysisStep::ordering);
  });
  SharedSearch(post, run.workers()).run([&](const Search& search) {
    outline = context.rebuild != nullptr ? rebuilt(pattern, context)
                                         : outline_pattern(pattern, context.options, run,
                                                           context.forecast->processor(), search);
    outline.records = {};
  });
  return spread_outline(post, slice.slicing, pattern, std::move(outline), run.workers());
}

}  // namespace cholfact::mpi
