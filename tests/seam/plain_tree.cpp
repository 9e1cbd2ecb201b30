#include "seam/plain_tree.hpp"

#include <algorithm>
#include <cmath>

namespace stand_in {
namespace {

int height_of(const accel_front& front) {
  return front.width + front.below;
}

int dropped_rows(bool packed, int j) {
  return packed ? 64 * (j / 64) : 0;
}

/// Adds up the lengths of the first columns, a strip at a time.
std::int64_t columns_size(bool packed, int stride, int columns) {
  std::int64_t size = 0;
  for (int j = 0; j < columns; j += 64) {
    size += std::int64_t{stride - dropped_rows(packed, j)} * std::min(64, columns - j);
  }
  return size;
}

}  // namespace

PlainTree::PlainTree(const accel_tree& tree)
    : fronts_(tree.fronts, tree.fronts + tree.front_count),
      children_(tree.front_count),
      permutation_(tree.permutation, tree.permutation + tree.n),
      entry_start_(tree.entry_start, tree.entry_start + tree.n + 1),
      entry_positions_(tree.entry_positions, tree.entry_positions + entry_start_.back()),
      entry_sources_(tree.entry_sources, tree.entry_sources + entry_start_.back()),
      arena_(tree.arena_size, NAN),
      boundary_(tree.boundary),
      packing_(tree.packing),
      unread_values_(tree.unread_values) {
  std::int64_t row_count = 0;
  for (int f = 0; f < tree.front_count; ++f) {
    if (fronts_[f].wave >= wave_count()) waves_.resize(fronts_[f].wave + 1);
    waves_[fronts_[f].wave].push_back(f);
    if (fronts_[f].parent >= 0) children_[fronts_[f].parent].push_back(f);
    row_count = std::max(row_count, fronts_[f].rows_offset + fronts_[f].below);
  }
  rows_.assign(tree.rows, tree.rows + row_count);
  parent_positions_.assign(tree.parent_positions, tree.parent_positions + row_count);
}

double& PlainTree::at(const accel_front& front, int row, int column) {
  const int i = row - front.width;
  const int j = column - front.width;
  if (j >= 0) return arena_[update_column(front, j) + i - dropped_rows(packs_update(front), j)];
  return arena_[panel_column(front, column) + (i < 0 ? row : front.below_row + i) -
                dropped_rows(packs_panels(), column)];
}

std::int64_t PlainTree::panel_column(const accel_front& front, int j) const {
  return front.panel_offset + columns_size(packs_panels(), front.panel_stride, j);
}

std::int64_t PlainTree::update_column(const accel_front& front, int j) const {
  return front.update_offset + columns_size(packs_update(front), front.update_stride, j);
}

int PlainTree::row_at(const accel_front& front, int position) const {
  return position < front.width ? front.first_column + position
                                : rows_[front.rows_offset + position - front.width];
}

void PlainTree::poison(const accel_front& front) {
  const auto start = arena_.begin();
  std::fill(start + front.panel_offset, start + panel_column(front, front.width), NAN);
  std::fill(start + front.update_offset, start + update_column(front, front.below), NAN);
}

void PlainTree::assemble(int f, const double* values, double shift) {
  const accel_front& front = fronts_[f];
  for (int j = 0; j < height_of(front); ++j) {
    for (int i = j; i < height_of(front); ++i) at(front, i, j) = 0;
  }
  for (int j = 0; j < front.width; ++j) {
    const int column = front.first_column + j;
    for (auto p = entry_start_[column]; p < entry_start_[column + 1]; ++p) {
      at(front, entry_positions_[p], j) = values[entry_sources_[p]];
    }
    at(front, j, j) += shift;
  }
  for (const int c : children_[f]) {
    const accel_front& child = fronts_[c];
    const int* const positions = parent_positions_.data() + child.rows_offset;
    for (int j = 0; j < child.below; ++j) {
      for (int i = j; i < child.below; ++i) {
        at(front, positions[i], positions[j]) += at(child, child.width + i, child.width + j);
      }
    }
  }
}

void PlainTree::eliminate(const accel_front& front) {
  const int height = height_of(front);
  std::vector<double> l(height);
  for (int p = 0; p < front.width; ++p) {
    const double pivot = std::sqrt(at(front, p, p));
    for (int i = p; i < height; ++i) l[i] = at(front, i, p) /= pivot;
    for (int j = p + 1; j < height; ++j) {
      // A column is contiguous above the padding rows, and again below them.
      const int split = std::max(j, front.width);
      for (const auto& [begin, end] : {std::pair(j, split), std::pair(split, height)}) {
        double* const column = begin < end ? &at(front, begin, j) : nullptr;
        for (int i = begin; i < end; ++i) column[i - begin] -= l[i] * l[j];
      }
    }
  }
}

accel_pivots PlainTree::factor(const double* values, double shift) {
  for (const std::vector<int>& wave : waves_) {
    for (const int f : wave) poison(fronts_[f]);
    for (const int f : wave) assemble(f, values, shift);
    for (const int f : wave) eliminate(fronts_[f]);
  }
  accel_pivots pivots{sizeof(accel_pivots), -1, 0, shift};
  for (const accel_front& front : fronts_) {
    for (int j = 0; j < front.width; ++j) {
      pivots.logdet += 2 * std::log(at(front, j, j));
      if (!std::isfinite(pivots.logdet)) return {pivots.size, front.first_column + j, 0, shift};
    }
  }
  return pivots;
}

void PlainTree::copy_diagonal(double* diagonal) {
  for (const accel_front& front : fronts_) {
    for (int j = 0; j < front.width; ++j) diagonal[front.first_column + j] = at(front, j, j);
  }
}

void PlainTree::forward(double* y) {
  const std::vector<double> b(y, y + n());
  for (int i = 0; i < n(); ++i) y[i] = b[permutation_[i]];
  for (const accel_front& front : fronts_) {
    for (int j = 0; j < front.width; ++j) {
      const double solved = y[row_at(front, j)] /= at(front, j, j);
      for (int i = j + 1; i < height_of(front); ++i)
        y[row_at(front, i)] -= at(front, i, j) * solved;
    }
  }
}

void PlainTree::backward(double* y) {
  for (auto front = fronts_.rbegin(); front != fronts_.rend(); ++front) {
    for (int j = front->width - 1; j >= 0; --j) {
      double sum = 0;
      for (int i = j + 1; i < height_of(*front); ++i)
        sum += at(*front, i, j) * y[row_at(*front, i)];
      y[row_at(*front, j)] = (y[row_at(*front, j)] - sum) / at(*front, j, j);
    }
  }
  const std::vector<double> x(y, y + n());
  for (int i = 0; i < n(); ++i) y[permutation_[i]] = x[i];
}

}  // namespace stand_in
