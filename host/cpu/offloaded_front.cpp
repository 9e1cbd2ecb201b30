#include "cpu/offloaded_front.hpp"

#include <algorithm>

#include "cpu/crowd_sum.hpp"
#include "cpu/signed_front.hpp"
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
/// positions. The threads do what the device declines, or everything if that is null.
template <class Real>
class WholeFront final : public BlockedFront {
  using View = BasicView<Real>;

 public:
  WholeFront(View panel, View update, Index block_size, const ThreadTeam& team, DenseDevice* device,
             dense::Output output = dense::Output::keep)
      : panel_(panel),
        update_(update),
        block_size_(block_size),
        team_(team),
        device_(device),
        output_(output) {}

  /// The columns lie among the pivots or after them.
  [[nodiscard]] View view(Range rows, Range columns) const {
    const Index width = panel_.columns;
    if (columns.begin < width) return panel_.block(rows, columns);
    return update_.block({rows.begin - width, rows.end - width},
                         {columns.begin - width, columns.end - width});
  }
  [[nodiscard]] Range rows_from(Index first) const { return {first, panel_.rows}; }

  [[nodiscard]] Index step_count() const override {
    return Range{0, panel_.columns}.piece_count(block_size_);
  }

  void factor_diagonal(Index k) override {
    const View diagonal = view(pivots_of(k), pivots_of(k));
    if (device_ == nullptr || !device_->cholesky(diagonal)) dense::cholesky(diagonal);
  }

  /// The device does the step's update in the same call.
  void solve_panel(Index k) override {
    const Range pivots = pivots_of(k);
    const Range rest = rows_from(pivots.end);
    const View diagonal = view(pivots, pivots);
    const View panel = view(rest, pivots);
    is_updated_ =
        rest.size() == 0 || (device_ != nullptr &&
                             device_->solve_and_update(diagonal, panel, view(rest, rest), output_));
    if (is_updated_) return;
    team_.for_each_piece({0, panel.rows}, host_block_size,
                         [&](Range rows) { dense::solve_right(diagonal, panel.row_block(rows)); });
  }

  /// At the plain pace, that is one step and all that follows it. In each block of columns, the
  /// first task is the square on the diagonal. The tasks do not depend on the threads, so neither
  /// do the bits.
  void update(Range steps, Range /*panels*/, Urgency /*urgency*/) override {
    if (is_updated_) return;
    const Range pivots = pivots_of(steps.begin);
    const Range rest = rows_from(pivots.end);
    const Index tasks = 1 + divide_up(std::max(rest.size() - host_block_size, 0), tile_height);
    team_.for_each(rest.piece_count(host_block_size) * tasks, [&](Index number, int /*worker*/) {
      const Range columns = rest.piece(number / tasks, host_block_size);
      const Range under = rows_from(columns.end);
      const Index place = number % tasks;
      if (place == 0) {
        dense::subtract_outer_lower(view(columns, pivots), view(columns, columns), output_);
      } else if (place <= under.piece_count(tile_height)) {
        const Range rows = under.piece(place - 1, tile_height);
        dense::subtract_outer(view(rows, pivots), view(columns, pivots), view(rows, columns),
                              output_);
      }
    });
  }

 private:
  [[nodiscard]] Range pivots_of(Index k) const {
    return Range{0, panel_.columns}.piece(k, block_size_);
  }

  View panel_;
  View update_;
  Index block_size_;
  const ThreadTeam& team_;
  DenseDevice* device_;
  dense::Output output_;
  bool is_updated_ = false;
};

template <class Real>
void add_crowd(const BasicFrontContext<Real>& context, Index f, const WholeFront<Real>& front,
               Range columns) {
  for (Index s = columns.begin / sliver; s < divide_up(columns.end, sliver); ++s) {
    for (Index part = 0; part < context.plan->crowds.at(f).part_count(s); ++part) {
      const CrowdSum sum(context, f, s, part);
      const Range some = overlap(sum.columns(), columns);
      for (Index j = some.begin; j < some.end; ++j) {
        const BasicView<Real> to = front.view(front.rows_from(j), {j, j + 1});
        for (Index i = 0; i < to.rows; ++i) to(i, 0) += sum(j + i, j);
      }
    }
  }
}

/// Adds what the children have for these columns of front f, one child after another.
template <class Real>
void extend_add(const BasicFrontContext<Real>& context, Index f, const WholeFront<Real>& front,
                Range columns) {
  if (context.tree->is_crowded(f)) return add_crowd(context, f, front, columns);
  const BasicView<Real> to = front.view(front.rows_from(columns.begin), columns);
  for (const Index child : context.tree->forest.children(f)) {
    const auto positions = context.tree->parent_positions_of(child);
    const Range from_columns = find_within(positions, columns);
    const BasicUpdateMatrix<Real> from = context.update_of(child);
    for (Index j = from_columns.begin; j < from_columns.end; ++j) {
      const Real* const source = from.column(j);
      Real* const target = to.column(positions[j] - columns.begin);
      for (Index i = j; i < std::ssize(positions); ++i) {
        target[positions[i] - columns.begin] += source[i];
      }
    }
  }
}

template <class Real>
void factor_diagonal_block(BasicView<Real> diagonal, DenseDevice& device, Index block_size,
                           const ThreadTeam& team) {
  const Index width = diagonal.columns;
  const BasicView<Real> no_update = diagonal.block({0, 0}, {0, 0});
  if (!device.cutoff().is_passed_by(width, Supernode{.width = width}.flops())) {
    WholeFront<Real> on_host(diagonal, no_update, host_block_size, team, nullptr);
    return factor_in_blocks(on_host);
  }
  const DenseDevice::Flag flag = device.flag_output(diagonal, DenseDevice::Part::lower);
  // One that is too large to stay would cross for every panel. libaccel's own pieces are wider.
  const Index step = flag || !device.caches_outputs() ? block_size : width;
  WholeFront<Real> on_device(diagonal, no_update, step, team, &device);
  factor_in_blocks(on_device);
  if (flag) device.flush(diagonal, DenseDevice::Part::lower);
}

}  // namespace

template <class Real>
void offload_front(const BasicFrontContext<Real>& context, Index f, DenseDevice& device,
                   Index block_size, const ThreadTeam& team) {
  const Supernode& shape = context.tree->fronts[f];
  const Range pivots{0, shape.width};
  const Range below{shape.width, shape.height()};
  // The CPU's plan puts no padding between the panel's two blocks.
  const PanelPlace place = context.plan->panels.places[f];
  const BasicView<Real> panel{context.arena + place.offset, shape.height(), shape.width,
                              place.stride};
  const BasicView<Real> update{context.update_of(f).column(0), shape.below, shape.below,
                               shape.below};
  WholeFront<Real> front(panel, update, shape.width, team, &device, dense::Output::overwrite);

  const auto add_children = [&](Range all, const auto& prepare) {
    team.for_each(all.piece_count(assembly_width), [&](Index number, int worker) {
      BasicFrontContext<Real> own = context;
      own.worker += worker;
      prepare(all.piece(number, assembly_width));
      extend_add(own, f, front, all.piece(number, assembly_width));
    });
  };
  const auto entries = FrontEntries::of(*context.tree, f);
  add_children(pivots, [&](Range columns) {
    for (Index j = columns.begin; j < columns.end; ++j) {
      // A signed update writes whole blocks on the diagonal.
      const Index top = context.values.pivoting != nullptr ? 0 : j;
      std::fill_n(&panel(top, j), panel.rows - top, Real{0});
      entries.add_column(context.values, j, j, {j, panel.rows}, [&](Index i) -> decltype(auto) {
        return context.for_a(panel(i, j), f, i, j);
      });
    }
  });

  device.count_flops(shape.flops());
  const bool is_signed = context.values.pivoting != nullptr;
  if (!is_signed) {
    factor_diagonal_block(panel.block(pivots, pivots), device, block_size, team);
  } else if constexpr (!BasicFrontContext<Real>::is_single) {
    offload_signed(context, f, panel, update, device, team);
  }
  const bool is_good = context.pivots->note(
      context.worker, f, pivots, [&](Index j) { return panel(j, j) / context.scale_at(f, j); });
  if (!is_good || below.size() == 0) return;

  // The children's part comes second, so that the update matrix need not go to the device.
  if (!is_signed) {
    front.solve_panel(0);
    front.update({0, 1}, {1, 2}, BlockedFront::Urgency::can_wait);
  }
  add_children(below, [](Range /*columns*/) {});
}

template void offload_front(const BasicFrontContext<Scalar>&, Index, DenseDevice&, Index,
                            const ThreadTeam&);
template void offload_front(const BasicFrontContext<float>&, Index, DenseDevice&, Index,
                            const ThreadTeam&);

}  // namespace cholfact
