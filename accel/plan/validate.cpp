#include "plan/validate.hpp"

#include <limits>
#include <vector>

#include "failure.hpp"
#include "plan/forms.hpp"
#include "plan/tables.hpp"

namespace accel {
namespace {

static_assert(widest_folded == ACCEL_FOLDED_WIDTH);

bool is_folded(const accel_front& front) {
  return front.update_stride == 0 && front.below > 0;
}

void validate_layout(const accel_tree& tree, const accel_front& front) {
  require(!is_folded(front) || (front.parent != -1 && front.width <= ACCEL_FOLDED_WIDTH &&
                                front.width + front.below <= ACCEL_FOLDED_HEIGHT),
          "only a narrow, short front with a parent can be folded");
  require(front.below_row >= front.width &&
              front.panel_stride >= Offset{front.below_row} + front.below &&
              (front.update_stride >= front.below || is_folded(front)),
          "a front's strides must cover its rows");
  require(((front.panel_offset | front.update_offset | front.panel_stride | front.below_row |
            front.update_stride) &
           (holds_floats(tree.form) ? 3 : 1)) == 0,
          "offsets, strides and below_row must be even, and for floats multiples of 4");
  const auto fits = [&](Layout layout, int columns) {
    return layout.start >= 0 && layout.start <= tree.arena_size &&
           layout.size(columns) <= tree.arena_size - layout.start;
  };
  require(
      fits(panel_layout(tree, front), front.width) && fits(update_layout(tree, front), front.below),
      "a front must lie within the arena");
}

void validate_rows(const accel_tree& tree, int f) {
  const accel_front& front = tree.fronts[f];
  const Offset end = front.rows_offset + front.below;
  const bool is_root = front.parent == -1;
  int previous_row = (is_root ? tree.n : front.first_column + front.width) - 1;
  for (Offset p = front.rows_offset; p < end; previous_row = tree.rows[p++]) {
    require(tree.rows[p] > previous_row && tree.rows[p] < tree.n + tree.boundary,
            "rows must increase and stay in range, and a root's must lie in the boundary");
  }
  if (is_root) return;

  require(front.parent > f && front.parent < tree.front_count, "a parent must be a later front");
  const accel_front& parent = tree.fronts[front.parent];
  require(front.wave < parent.wave, "a front's wave must come before its parent's");
  require(!is_folded(parent), "a folded front can have no children");
  int previous_position = -1;
  for (Offset p = front.rows_offset; p < end; ++p) {
    require(tree.parent_positions[p] > previous_position &&
                tree.parent_positions[p] < Offset{parent.width} + parent.below,
            "parent_positions must increase and stay in range");
    previous_position = tree.parent_positions[p];
    // A solve would wait for ever for a row that is no ancestor's.
    const int below = previous_position - parent.width;
    require(tree.rows[p] == (below < 0 ? parent.first_column + previous_position
                                       : tree.rows[parent.rows_offset + below]),
            "a row must be the one that its parent has at its position");
  }
}

void validate_entries(const accel_tree& tree, const accel_front& front) {
  for (int j = 0; j < front.width; ++j) {
    const Offset begin = tree.entry_start[front.first_column + j];
    const Offset end = tree.entry_start[front.first_column + j + 1];
    require(begin >= 0 && begin <= end && end <= tree.entry_start[tree.n],
            "entry_start must not fall");
    // Without a branch, this vectorizes. Only a difference that is out of range is negative.
    const int last_position = front.width + front.below - 1;
    const Offset last_source = tree.entry_start[tree.n] + tree.unread_values - 1;
    std::uint32_t positions = 0;
    std::uint64_t sources = 0;
    for (Offset p = begin; p < end; ++p) {
      const std::uint32_t position = tree.entry_positions[p];
      const std::uint64_t source = tree.entry_sources[p];
      positions |= (position - j) | (last_position - position);
      sources |= source | (last_source - source);
    }
    require(positions >> 31 == 0 && sources >> 63 == 0,
            "an entry must lie in its front's lower triangle, and its source among the values");
  }
}

void validate_permutation(const accel_tree& tree) {
  std::vector<bool> seen(tree.n);
  for (int j = 0; j < tree.n; ++j) {
    const int row = tree.permutation[j];
    require(row >= 0 && row < tree.n && !seen[row], "the permutation must hold each row once");
    seen[row] = true;
  }
}

}  // namespace

void validate(const accel_tree& tree, const CallerThreads& threads) {
  require(tree.transient == 0 || tree.transient == 1, "transient must be 0 or 1");
  require((tree.packing & ~Offset{ACCEL_PACKED_PANELS | ACCEL_PACKED_UPDATES}) == 0,
          "the packing is unknown");
  require(tree.n >= 0 && tree.front_count >= 0 && tree.arena_size >= 0 &&
              tree.arena_size < Offset{1} << 56 && tree.boundary >= 0 &&
              tree.boundary <= std::numeric_limits<int>::max() - tree.n &&
              tree.unread_values >= 0 && tree.unread_values < Offset{1} << 46,
          "a size is out of range");
  require(tree.form >= ACCEL_UNSIGNED && tree.form <= ACCEL_SINGLE_WITH_ROWS,
          "the form is unknown");
  require(!has_rows(tree.form) || (tree.transient == 0 && tree.boundary == 0),
          "a plan with rows must last, and have no boundary");
  require(
      tree.members == 0 || (tree.members > 0 && tree.members <= std::numeric_limits<int>::max() &&
                            tree.n > 0 && tree.transient == 0 && tree.boundary == 0 &&
                            tree.form != ACCEL_SIGNED && !holds_floats(tree.form)),
      "the tree cannot have these members");
  require(tree.entry_start != nullptr && tree.entry_start[0] == 0, "entry_start must start at 0");
  require((tree.front_count == 0 || tree.fronts != nullptr) &&
              (tree.n == 0 || tree.permutation != nullptr) &&
              (tree.entry_start[tree.n] == 0 ||
               (tree.entry_positions != nullptr && tree.entry_sources != nullptr)),
          "an array is null");
  int columns = 0;
  for (int f = 0; f < tree.front_count; ++f) {
    const accel_front& front = tree.fronts[f];
    require(front.first_column == columns && front.width > 0 && front.below >= 0 &&
                front.width <= tree.n - columns &&
                front.below <= tree.n + tree.boundary - columns - front.width,
            "the fronts must own the columns in turn");
    require(front.wave >= 0 && front.wave < tree.front_count && front.rows_offset >= 0,
            "a wave or a rows_offset is out of range");
    require(front.below == 0 || (tree.rows != nullptr && tree.parent_positions != nullptr),
            "an array is null");
    columns += front.width;
  }
  require(columns == tree.n, "the fronts must own all of the columns");
  threads.for_each(tree.front_count, [&](int f) {
    if (f == 0) validate_permutation(tree);
    validate_layout(tree, tree.fronts[f]);
    validate_rows(tree, f);
    validate_entries(tree, tree.fronts[f]);
  });
}

}  // namespace accel
