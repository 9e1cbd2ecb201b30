#include "algorithms/conjugate_gradients.hpp"

#include <numeric>

namespace cholfact {

bool improve_by_conjugate_gradients(const FactoredMatrix& matrix, HostResiduals& residuals,
                                    double accuracy) {
  // Beyond these, a factorization in doubles is the quicker way.
  constexpr int most_steps = 40;
  constexpr int most_idle_steps = 8;
  const Index rows = residuals.x.rows;
  Buffer storage;
  matrix.processes.together(
      [&] { storage = Buffer(3 * Count{rows}, "the vectors of conjugate gradients"); });
  const View own{storage.data(), rows, 3, rows};
  clear(own);
  Scalar* const direction = own.column(0);
  Scalar* const minus_image = own.column(1);
  Scalar* const correction = own.column(2);
  const auto dot = [&](const Scalar* u, const Scalar* v) {
    double sum = std::inner_product(u, u + rows, v, 0.0);
    matrix.processes.add_up({&sum, 1});
    return sum;
  };

  double error = residuals.measure(0).error;
  double to_beat = error;
  double energy = 1;
  for (int step = 0, idle = 0; step < most_steps && idle < most_idle_steps; ++step, ++idle) {
    if (error <= accuracy || !std::isfinite(error)) break;
    matrix.factor.solve(System::a, Vectors{residuals.r.data, rows}, {correction, rows});
    const double overlap = dot(correction, minus_image) / energy;
    for (Index i = 0; i < rows; ++i) direction[i] = correction[i] + overlap * direction[i];
    matrix.a.residual(nullptr, direction, minus_image);
    energy = -dot(direction, minus_image);
    if (!is_good_pivot(energy)) return false;
    const double length = dot(direction, residuals.r.data) / energy;
    for (Index i = 0; i < rows; ++i) residuals.x.data[i] += length * direction[i];
    error = residuals.measure(0).error;
    if (error <= to_beat / 2) std::tie(to_beat, idle) = std::pair(error, -1);
  }
  return error <= accuracy;
}

}  // namespace cholfact
