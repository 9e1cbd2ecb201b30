#include "support/signed_problems.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "elasticity.hpp"

extern "C" void dsyev_(const char* job, const char* triangle, const int* n, double* a,
                       const int* stride, double* values, double* work, const int* work_size,
                       int* info, std::size_t job_length, std::size_t triangle_length);

namespace cholfact::test {
namespace {

/// Every 37th row is held, and tied to the next but two.
SaddlePoint held_solid() {
  const SymmetricMatrix k = free_solid(4, 3, 2);
  std::vector<Entry> entries = entries_of(k);
  Index n = k.n;
  for (Index i = 0; i + 6 < k.n; i += 37, n += 2)
    entries.insert(entries.end(), {{n, i, 1}, {n + 1, i + 3, 1}, {n + 1, i + 6, -1}});
  return {"held solid", assembled(n, entries), n - k.n};
}

/// On a staggered grid of side x side cells, with the velocities on their inner faces.
SaddlePoint stokes(Index side) {
  const Index faces = side * (side - 1);
  std::vector<Entry> entries;
  for (Index v = 0; v < 2 * faces; ++v) {
    const Index along = v % faces / side;
    const Index across = v % side;
    entries.push_back({v, v, 4.0 * side * side});
    if (across > 0) entries.push_back({v, v - 1, -1.0 * side * side});
    if (along > 0) entries.push_back({v, v - side, -1.0 * side * side});
    for (const Index step : {0, 1}) {
      const Index cell = v < faces ? (along + step) * side + across : across * side + along + step;
      if (cell > 0) entries.push_back({2 * faces + cell - 1, v, (2.0 * step - 1) * side});
    }
  }
  return {"Stokes", assembled(2 * faces + side * side - 1, entries), side * side - 1};
}

SaddlePoint with_stored_zeros(const SaddlePoint& problem) {
  std::vector<Entry> entries = entries_of(problem.a);
  for (Index i = 0; i < problem.a.n; ++i) entries.push_back({i, i, 0});
  return {problem.name + " with zeros", assembled(problem.a.n, entries), problem.constraints};
}

}  // namespace

std::vector<Entry> entries_of(const SymmetricMatrix& a, Index offset) {
  std::vector<Entry> entries;
  for (Index j = 0; j < a.n; ++j) {
    for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p)
      entries.push_back({a.rows[p] + offset, j + offset, a.values[p]});
  }
  return entries;
}

SymmetricMatrix assembled(Index n, const std::vector<Entry>& entries) {
  std::vector<std::map<Index, Scalar>> columns(n);
  for (const auto& [i, j, value] : entries) columns[std::min(i, j)][std::max(i, j)] += value;
  SymmetricMatrix a;
  a.n = n;
  for (const auto& column : columns) {
    for (const auto& [row, value] : column) {
      a.rows.push_back(row);
      a.values.push_back(value);
    }
    a.column_start.push_back(std::ssize(a.rows));
  }
  return a;
}

SymmetricMatrix scaled_by(SymmetricMatrix a, Scalar factor) {
  for (Scalar& value : a.values) value *= factor;
  return a;
}

SymmetricMatrix side_by_side(const SymmetricMatrix& a, const SymmetricMatrix& b) {
  std::vector<Entry> entries = entries_of(a);
  std::ranges::copy(entries_of(b, a.n), std::back_inserter(entries));
  return assembled(a.n + b.n, entries);
}

SymmetricMatrix free_solid(Index x, Index y, Index z) {
  return matrices::elasticity(matrices::box_mesh({x, y, z}), matrices::Support::free);
}

SymmetricMatrix laplacian_of(const SymmetricMatrix& a) {
  std::vector<Entry> entries;
  for (const auto& [i, j, value] : entries_of(a)) {
    const Scalar weight = 0.1 + std::abs(value);
    if (i != j) entries.insert(entries.end(), {{i, i, weight}, {j, j, weight}, {i, j, -weight}});
  }
  return assembled(a.n, entries);
}

const std::vector<SaddlePoint>& saddle_points() {
  static const std::vector<SaddlePoint> all{held_solid(), with_stored_zeros(held_solid()),
                                            stokes(24), with_stored_zeros(stokes(24))};
  return all;
}

std::vector<double> eigenvalues_of(const SymmetricMatrix& a) {
  std::vector<double> dense(Count{a.n} * a.n);
  for (const auto& [i, j, value] : entries_of(a)) dense[Count{j} * a.n + i] = value;
  std::vector<double> values(a.n);
  const int size = 64 * a.n;
  std::vector<double> work(size);
  int info = 0;
  dsyev_("N", "L", &a.n, dense.data(), &a.n, values.data(), work.data(), &size, &info, 1, 1);
  return info == 0 ? values : std::vector<double>();
}

SymmetricMatrix nearly_singular(const std::string& grid, Scalar least) {
  SymmetricMatrix a = laplacian_of(matrices::generate(grid));
  for (Index i = 0; i < a.n; ++i) diagonal_of(a, i) += least;
  return a;
}

}  // namespace cholfact::test
