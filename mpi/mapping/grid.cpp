#include "mapping/grid.hpp"

namespace cholfact::mpi {

Grid::Grid(Range ranks, Index block_size) : ranks_(ranks), block_size_(block_size) {
  // In a tall grid, every rank receives a large part of each panel.
  constexpr int most_rows_of_a_tall_grid = 13;
  shape_for(ranks.size());
  while (rows_ > std::max(most_rows_of_a_tall_grid, 3 * columns_)) shape_for(rows_ * columns_ - 1);
}

void Grid::shape_for(int count) {
  int odd = count;
  while (odd % 2 == 0) odd /= 2;
  for (int divisor = 1; divisor <= odd / divisor; ++divisor) {
    if (odd % divisor == 0) seed_columns_ = divisor;
  }
  seed_rows_ = odd / seed_columns_;

  rows_ = seed_rows_;
  columns_ = seed_columns_;
  while (rows_ * columns_ < count) (columns_ < rows_ ? columns_ : rows_) *= 2;
}

int Grid::rank_at(Place place) const {
  int rows = seed_rows_;
  int columns = seed_columns_;
  int rank = ranks_.begin + place.row % rows * columns + place.column % columns;
  while (rows * columns < rows_ * columns_) {
    const bool widens = columns < rows;
    const int half = widens ? place.column / columns % 2 : place.row / rows % 2;
    rank += half * rows * columns;
    (widens ? columns : rows) *= 2;
  }
  return rank;
}

Range Grid::block(Range indices, Index number) const {
  const Count first = (Count{indices.begin / block_size_} + number) * block_size_;
  return {static_cast<Index>(std::max<Count>(first, indices.begin)),
          static_cast<Index>(std::min<Count>(first + block_size_, indices.end))};
}

}  // namespace cholfact::mpi
