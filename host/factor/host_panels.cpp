#include "factor/host_panels.hpp"

namespace cholfact {

void HostPanels::visit(Workers& workers, const VisitPanel& visit) const {
  constexpr Index fronts_per_task = 16;
  constexpr Index columns_per_block = 16;
  workers.for_each_piece({0, tree->front_count()}, fronts_per_task, [&](Range fronts) {
    std::vector<Index> rows;
    Array<Scalar> storage;
    for (Index f = fronts.begin; f < fronts.end; ++f) {
      const Supernode& front = tree->fronts[f];
      rows.resize(front.height());
      for (Index i = 0; i < front.height(); ++i) rows[i] = tree->row_at(f, i);
      const Range pivots{0, front.width};
      for (Index b = 0; b < pivots.piece_count(columns_per_block); ++b) {
        const auto [first, end] = pivots.piece(b, columns_per_block);
        const Index height = front.height() - first;
        storage.resize(Count{height} * (end - first));
        const View values{storage.data(), height, end - first, height};
        for (Index j = first; j < end; ++j) {
          for (Index i = j; i < front.height(); ++i) values(i - first, j - first) = entry(f, i, j);
        }
        const auto from_diagonal = std::span<const Index>(rows).subspan(first);
        visit({from_diagonal, from_diagonal.first(end - first), values});
      }
    }
  });
}

}  // namespace cholfact
