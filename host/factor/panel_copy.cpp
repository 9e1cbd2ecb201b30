#include "factor/panel_copy.hpp"

namespace cholfact {

PanelCopy::PanelCopy(const AssemblyTree& tree, const char* purpose)
    : PanelStore(tree.fronts), tree_(tree), layout_(tree.front_count()) {
  for (Index f = 0; f < tree.front_count(); ++f) {
    layout_.places[f].offset = layout_.size;
    layout_.size += TiledPanel::size(tree.fronts[f]);
  }
  // The kernels read a little past a panel.
  constexpr Count margin = Count{sliver} * sliver;
  storage_ = Buffer(layout_.size + margin, purpose);
  std::fill_n(storage_.data() + layout_.size, margin, Scalar{0});
}

}  // namespace cholfact
