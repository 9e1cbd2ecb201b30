#include "parts/rank_part.hpp"

#include <algorithm>

namespace cholfact::mpi {
namespace {

std::vector<int> starting_at(int first, std::vector<int> lines) {
  std::ranges::rotate(lines, std::ranges::find(lines, first));
  return lines;
}

}  // namespace

std::vector<int> Share::ranks_along_row(int first_column) const {
  std::vector<int> ranks = starting_at(first_column, grid_columns);
  for (int& item : ranks) item = grid.rank_at({place.row, item});
  return ranks;
}

std::vector<int> Share::ranks_down_column(int first_row) const {
  std::vector<int> ranks = starting_at(first_row, grid_rows);
  for (int& item : ranks) item = grid.rank_at({item, place.column});
  return ranks;
}

}  // namespace cholfact::mpi
