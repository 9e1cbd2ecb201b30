#include <algorithm>
#include <limits>

#include "algorithms/accuracy.hpp"
#include "support/buffer.hpp"

namespace cholfact {
namespace {

/// A column that still gains, and the size of its last correction.
struct OpenColumn {
  Index column;
  double last_change = std::numeric_limits<double>::infinity();
};

/// The infinity norms of a correction and of the corrected solution.
constexpr Count norms_per_column = 2;

void measure(const Scalar* correction, const Scalar* solution, Index rows, double* norms) {
  norms[0] = norms[1] = 0;
  for (Index i = 0; i < rows; ++i) {
    norms[0] = std::max(norms[0], std::abs(correction[i]));
    norms[1] = std::max(norms[1], std::abs(solution[i] + correction[i]));
  }
}

}  // namespace

int refine_solution(const FactoredMatrix& matrix, ConstView b, View x, int most_steps) {
  if (matrix.own.n == 0 || most_steps == 0) return 0;
  const Index rows = x.rows;
  std::vector<OpenColumn> open;
  std::vector<double> norms;
  Buffer storage;
  matrix.processes.together([&] {
    for (Index j = 0; j < x.columns; ++j) open.push_back({j});
    norms.resize(norms_per_column * x.columns);
    storage = Buffer(Count{rows} * x.columns, "the corrections of a refinement");
  });

  int steps = 0;
  for (; steps < most_steps && !open.empty(); ++steps) {
    const Vectors in_place{storage.data(), rows, static_cast<Index>(open.size())};
    const View d = view_of(in_place);
    for (Index k = 0; k < d.columns; ++k) {
      const Index j = open[k].column;
      matrix.a.residual(b.column(j), x.column(j), d.column(k));
    }
    matrix.factor.solve(System::a, in_place, in_place);
    for (Index k = 0; k < d.columns; ++k) {
      measure(d.column(k), x.column(open[k].column), rows, &norms[norms_per_column * k]);
    }
    matrix.processes.keep_largest(std::span(norms).first(norms_per_column * d.columns));

    Index kept = 0;
    for (Index k = 0; k < d.columns; ++k) {
      const auto [j, last_change] = open[k];
      const double change = norms[norms_per_column * k];
      const double size = norms[norms_per_column * k + 1];
      // Corrections that do not shrink are the residual's rounding, or show that A is singular.
      if (change > last_change / 2 || std::isinf(size)) continue;
      for (Index i = 0; i < rows; ++i) x(i, j) += d(i, k);
      if (change > std::numeric_limits<Scalar>::epsilon() * size) open[kept++] = {j, change};
    }
    open.erase(open.begin() + kept, open.end());
  }
  return steps;
}

}  // namespace cholfact
