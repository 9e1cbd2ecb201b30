#include "signed.hpp"

#include <random>

namespace cholfact::matrices {

std::vector<int> random_signs(Index n, unsigned seed) {
  std::mt19937 bits(seed);
  std::vector<int> signs(n);
  for (int& sign : signs) sign = bits() % 3 == 0 ? -1 : 1;
  return signs;
}

SymmetricMatrix with_signs(SymmetricMatrix a, const std::vector<int>& signs) {
  for (Index j = 0; j < a.n; ++j) {
    for (Count p = a.column_start[j]; p < a.column_start[j + 1] && signs[j] < 0; ++p)
      a.values[p] *= signs[a.rows[p]];
  }
  return a;
}

}  // namespace cholfact::matrices
