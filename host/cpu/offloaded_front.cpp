#include "cpu/offloaded_front.hpp"

#include <algorithm>

#include "factor/assembly.hpp"
#include "factor/blocked_cholesky.hpp"

namespace cholfact {
namespace {

/// The width of the blocks in which the host works on a front.
constexpr Index host_block_size = 256;

/// Tiles are this tall, which lets BLAS reuse what it packs.
constexpr Index tile_height = 2 * host_block_size;

/// The columns in one task of an assembly.
constexpr Index assembly_width = host_block_size / 4;

/// A whole front, whose pivots are taken `block_size` at a time. Its rows and columns are
/// positions.
class WholeFront final : public FrontShare {
 public:
  WholeFront(View panel, View update, Index block_size)
      : panel_(panel), update_(update), block_size_(block_size) {}

  [[nodiscard]] Tile pivots_of(Index k) const override {
    const Range block = pivots().piece(k, block_size_);
    return {block, block};
  }
  [[nodiscard]] Index step_count() const override { return pivots().piece_count(block_size_); }
  [[nodiscard]] Tile extent() const override { return {{0, panel_.rows}, {0, panel_.rows}}; }

  [[nodiscard]] View view(Tile tile) const override {
    const Index width = panel_.columns;
    if (tile.columns.begin < width) return panel_.block(tile.rows, tile.columns);
    return update_.block({tile.rows.begin - width, tile.rows.end - width},
                         {tile.columns.begin - width, tile.columns.end - width});
  }

  // Its regions are squares on the diagonal. In each block of their columns, the first tile is the
  // square on the diagonal too.

  [[nodiscard]] Range tiles_of(Tile region) const override {
    return {0, region.columns.piece_count(host_block_size) * tiles_per_block(region)};
  }

  [[nodiscard]] Tile tile(Index number, Tile region) const override {
    const Range columns = region.columns.piece(number / tiles_per_block(region), host_block_size);
    const Index place = number % tiles_per_block(region);
    const Range under{columns.end, region.rows.end};
    if (place > under.piece_count(tile_height)) return {};
    return {place == 0 ? columns : under.piece(place - 1, tile_height), columns};
  }

 private:
  [[nodiscard]] Range pivots() const { return {0, panel_.columns}; }

  static Index tiles_per_block(Tile region) {
    return 1 + divide_up(std::max(region.rows.size() - host_block_size, 0), tile_height);
  }

  View panel_;
  View update_;
  Index block_size_;
};

/// Adds what the children have for these columns of front f, one child after another.
void extend_add(const FrontContext& context, Index f, const WholeFront& front, Range columns) {
  const View to = front.view({{columns.begin, front.extent().rows.end}, columns});
  for (const Index child : context.tree->forest.children(f)) {
    const auto positions = context.tree->parent_positions_of(child);
    const Range from_columns = find_within(positions, columns);
    const UpdateMatrix from = context.update_of(child);
    for (Index j = from_columns.begin; j < from_columns.end; ++j) {
      const Scalar* const source = from.column(j);
      Scalar* const target = to.column(positions[j] - columns.begin);
      for (Index i = j; i < std::ssize(positions); ++i) {
        target[positions[i] - columns.begin] += source[i];
      }
    }
  }
}

void factor_diagonal_block(View diagonal, DenseDevice& device, Index block_size,
                           const ThreadTeam& team) {
  const Index width = diagonal.columns;
  if (!device.cutoff().is_passed_by(width, Supernode{.width = width}.flops())) {
    const WholeFront on_host(diagonal, {}, host_block_size);
    return BlockedCholesky(on_host, team, nullptr).factor();
  }
  const DenseDevice::Flag flag = device.flag_output(diagonal, DenseDevice::Part::lower);
  // One that is too large to stay would cross for every panel. libaccel's own pieces are wider.
  const WholeFront on_device(diagonal, {}, flag || !device.caches_outputs() ? block_size : width);
  BlockedCholesky(on_device, team, &device).factor();
  if (flag) device.flush(diagonal, DenseDevice::Part::lower);
}

}  // namespace

void offload_front(const FrontContext& context, Index f, DenseDevice& device, Index block_size,
                   const ThreadTeam& team) {
  const Supernode& shape = context.tree->fronts[f];
  const Range pivots{0, shape.width};
  const Range below{shape.width, shape.height()};
  // The CPU's plan puts no padding between the panel's two blocks.
  const PanelPlace place = context.plan->panels.places[f];
  const View panel{context.arena + place.offset, shape.height(), shape.width, place.stride};
  const View update{context.update_of(f).column(0), shape.below, shape.below, shape.below};
  const WholeFront front(panel, update, shape.width);

  const auto entries = FrontEntries::of(*context.tree, f);
  team.for_each_piece(pivots, assembly_width, [&](Range columns) {
    for (Index j = columns.begin; j < columns.end; ++j) {
      std::fill_n(&panel(j, j), panel.rows - j, Scalar{0});
      entries.add_column(context.values, j, j, {j, panel.rows},
                         [&](Index i) -> Scalar& { return panel(i, j); });
    }
    extend_add(context, f, front, columns);
  });

  device.count_flops(shape.flops());
  factor_diagonal_block(panel.block(pivots, pivots), device, block_size, team);
  const bool is_good =
      context.pivots->note(context.worker, f, pivots, [&](Index j) { return panel(j, j); });
  if (!is_good || below.size() == 0) return;

  // The children's part comes second, so that the update matrix need not go to the device.
  BlockedCholesky(front, team, &device).eliminate(0, dense::Output::overwrite);
  team.for_each_piece(below, assembly_width,
                      [&](Range columns) { extend_add(context, f, front, columns); });
}

}  // namespace cholfact
