#include "factor/panel_store.hpp"

namespace cholfact {

Index front_with(std::span<const Supernode> fronts, Index column) {
  const auto end_of = [](const Supernode& front) { return front.first_column + front.width; };
  return static_cast<Index>(std::ranges::upper_bound(fronts, column, {}, end_of) - fronts.begin());
}

PanelStore::PanelStore(std::span<const Supernode> fronts) {
  constexpr Count most_size = 1 << 17;
  for (const Supernode& front : fronts) {
    for (Index j = 0; j < front.width; ++j) {
      const Index column = front.first_column + j;
      const Count length = front.height() - j;
      if (pieces_.empty() || pieces_.back().size + length > most_size)
        pieces_.push_back({{column, column}, size(), 0});
      ++pieces_.back().columns.end;
      pieces_.back().size += length;
    }
  }
}

}  // namespace cholfact
