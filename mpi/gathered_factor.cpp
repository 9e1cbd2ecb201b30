#include "gathered_factor.hpp"

#include "algorithms/gathered_analysis.hpp"

namespace cholfact::mpi {

std::unique_ptr<GatheredFactor> GatheredFactor::of(const Processes& processes,
                                                   const AnalysedPattern& pattern, Factor& factor,
                                                   int threads) {
  const GatheredAnalysis whole = gather_analysis(processes, pattern, threads);
  std::unique_ptr<GatheredFactor> copy;
  processes.together([&] {
    if (!processes.leads()) return;
    Workers workers(threads);
    AssemblyTree tree = whole.tree(workers);
    tree.read_values_from(whole.sources, std::ssize(whole.sources));
    copy = std::make_unique<GatheredFactor>(std::move(tree));
  });
  factor.move_panels(Transit::out, copy.get());
  return copy;
}

GatheredFactor::GatheredFactor(AssemblyTree tree)
    : PanelStore(tree.fronts), tree_(std::move(tree)), layout_(tree_.front_count()) {
  for (Index f = 0; f < tree_.front_count(); ++f) {
    layout_.places[f].offset = layout_.size;
    layout_.size += TiledPanel::size(tree_.fronts[f]);
  }
  // The kernels read a little past a panel.
  constexpr Count margin = Count{sliver} * sliver;
  storage_ = Buffer(layout_.size + margin, "rank 0's copy of the whole factor");
  std::fill_n(storage_.data() + layout_.size, margin, Scalar{0});
}

}  // namespace cholfact::mpi
