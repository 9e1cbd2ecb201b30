#include "cpu/inverse_front.hpp"

#include <array>
#include <cmath>

#include "cpu/tiling.hpp"

namespace cholfact {
namespace {

constexpr Count block_room = InverseFront::scratch_size / 3;

Supernode square_around(const Supernode& front) {
  return {0, round_up(front.height(), sliver)};
}

Block square_in(Scalar* storage, Index rows, Index columns) {
  return {storage, rows, {0, columns}, sliver * columns};
}

Block transposed(const Block& from, Scalar* storage) {
  const Block to = square_in(storage, from.columns.end, from.rows);
  for (Index i = 0; i < from.rows; i += sliver) {
    for (Index j = 0; j < to.rows; j += sliver) {
      const Scalar* const source = from.at(i, j);
      Scalar* const target = to.at(j, i);
      for (Index k = 0; k < sliver * sliver; ++k)
        target[k] = source[k % sliver * sliver + k / sliver];
    }
  }
  return to;
}

/// Copies these columns' entries under the diagonal to their images, from row `first` on.
void mirror(const Block& square, Range columns, Index first = 0) {
  for (Index i = std::max(first, columns.begin + 1); i < square.rows; ++i) {
    const Scalar* const row = square.at(i, 0);
    for (Index j = columns.begin; j < std::min(i, columns.end); ++j)
      *square.at(j, i) = row[Count{j} * sliver];
  }
}

}  // namespace

InverseFront::InverseFront(const HostPanels& factor, Index f, Scalar* storage)
    : factor_(factor),
      number_(f),
      shape_(factor.tree->fronts[f]),
      z_(storage, square_around(shape_)) {}

Count InverseFront::size(const Supernode& front) {
  return TiledPanel::size(square_around(front));
}

Scalar InverseFront::entry(Index i, Index j) const {
  const Index top = j / block_side * block_side;
  return *z_.block({top, z_.height()}, j / block_side).at(i - top, j - top);
}

void InverseFront::gather(const InverseFront* parent, Index i) const {
  const Range below{shape_.width, shape_.height()};
  const Range rows = z_.rows(i);
  const Index* const positions = factor_.tree->parent_positions_of(number_).data();
  for (Index j = 0; j <= i; ++j) {
    const Block own = block(i, j);
    const Index left = z_.rows(j).begin;
    const Range columns = overlap(z_.rows(j), below);
    // For each column: where the parent would have its row 0, and the step between slivers.
    std::array<const Scalar*, block_side> origins;  // NOLINT(*-member-init): filled as needed
    std::array<Index, block_side> steps;            // NOLINT(*-member-init)
    for (Index c = columns.begin; c < columns.end; ++c) {
      const Index position = positions[c - below.begin];
      const Index top = position / block_side * block_side;
      const Block strip = parent->z_.block({top, top}, position / block_side);
      origins[c - left] = strip.at(0, position - top) - strip.row_offset(top);
      steps[c - left] = strip.sliver_step;
    }
    for (Index top = rows.begin; top < rows.end; top += sliver) {
      Scalar* const target = own.at(top - rows.begin, 0);
      const Range some = overlap({top, top + sliver}, below);
      // Whole slivers under the diagonal are nearly all of the work.
      const Range whole = some.size() == sliver ? overlap(columns, {0, top}) : Range{left, left};
      if (whole.size() < own.columns.end) std::fill_n(target, own.sliver_step, Scalar{0});
      std::array<Count, sliver> slivers{};
      std::array<Index, sliver> lanes{};
      for (Index r = some.begin; r < some.end; ++r) {
        slivers[r - top] = positions[r - below.begin] / sliver;
        lanes[r - top] = positions[r - below.begin] % sliver;
      }
      const auto copy = [&](Index c, Index first, Index end) {
        const Scalar* const origin = origins[c - left];
        const Index step = steps[c - left];
        for (Index r = first; r < end; ++r)
          target[(c - left) * sliver + r] = origin[slivers[r] * step + lanes[r]];
      };
      for (Index c = whole.begin; c < whole.end; ++c) copy(c, 0, sliver);
      for (Index c = std::max(whole.end, columns.begin); c < std::min(columns.end, some.end); ++c)
        copy(c, std::max(c, some.begin) - top, some.end - top);
    }
    if (j == i) mirror(own, {columns.begin - left, columns.end - left});
  }
}

void InverseFront::compute(Index i, Index j, Scalar* scratch, Progress* progress,
                           Index counter) const {
  const auto block_of_m = [&](Index k) {
    return block_of(factor_.layout->places[number_], factor_.data, shape_, z_.rows(k), j, scratch);
  };
  Block sum = block(i, j);
  sum.columns.end = std::min(sum.columns.end, shape_.width - j * block_side);
  // The nearest blocks are the last to be ready.
  for (Index k = block_count() - 1; k > j; --k) {
    const auto [column, row] = std::minmax(i, k);
    if (progress != nullptr) progress->await(counter + row, std::max(strip_count() - column, 0));
    kernels_.subtract_product(k <= i ? block(i, k) : transposed(block(k, i), scratch + block_room),
                              block_of_m(k), sum);
  }
  i == j ? finish_diagonal(j, block_of_m(j), scratch + block_room)
         : kernels_.solve_back(block_of_m(j), block(i, j));
  if (progress != nullptr) progress->announce(counter + i, strip_count() - j);
}

/// The last strip may have rows that are no pivots. They come first, and share a sliver with some.
void InverseFront::finish_diagonal(Index j, const Block& m, Scalar* scratch) const {
  const Block z = block(j, j);
  const Index width = m.columns.end;
  const Range pivots{0, round_up(width, sliver)};
  if (const Index first = width / sliver * sliver; width < z.rows) {
    std::copy_n(z.at(first, 0), width * sliver, scratch);
    kernels_.solve_back(m, z.row_block({first, z.rows}));
    mirror(z, {0, width}, width);
    if (first < width) std::copy_n(scratch, width * sliver, z.at(first, 0));
  }

  const Block inverse = square_in(scratch, pivots.end, pivots.end);
  std::fill_n(scratch, pivots.end * pivots.end, Scalar{0});
  for (Index k = 0; k < width; ++k) *inverse.at(k, k) = 1;
  kernels_.solve_back(m.row_block(pivots), inverse);
  for (Index k = 0; k < width; ++k) {
    const Scalar sign = std::copysign(1.0, *m.at(k, k));
    for (Index i = 0; i <= k; ++i) *z.at(i, k) += sign * *inverse.at(k, i);
  }
  kernels_.solve_back(m, z.row_block(pivots));
}

void InverseFront::deliver(Index j, const InverseParts& parts, Index* rows, Scalar* scratch) const {
  const AssemblyTree& tree = *factor_.tree;
  const Range columns = overlap(z_.rows(j), {0, shape_.width});
  for (Index c = columns.begin; c < columns.end; ++c) {
    const Index column = shape_.first_column + c;
    if (parts.diagonal != nullptr) parts.diagonal[tree.permutation[column]] = entry(c, c);
    if (parts.entries == nullptr) continue;
    for (Count p = tree.entry_start[column]; p < tree.entry_start[column + 1]; ++p)
      parts.entries[tree.entry_sources[p]] = entry(tree.entry_positions[p], c);
  }
  if (parts.panels != nullptr) show(columns, *parts.panels, rows, scratch);
}

void InverseFront::show(Range columns, const VisitPanel& visit, Index* rows,
                        Scalar* scratch) const {
  for (Index i = columns.begin; i < shape_.height(); ++i)
    rows[i] = factor_.tree->row_at(number_, i);
  const Index strip = columns.begin / block_side;
  for (Index i = strip; i < block_count(); ++i) {
    const Range some = overlap(z_.rows(i), {0, shape_.height()});
    const View values{scratch, some.size(), columns.size(), some.size()};
    copy_from_tiles(block(i, strip), values);
    visit(
        {{rows + some.begin, rows + some.end}, {rows + columns.begin, rows + columns.end}, values});
  }
}

}  // namespace cholfact
