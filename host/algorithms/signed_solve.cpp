#include "algorithms/signed_solve.hpp"

#include <limits>
#include <optional>
#include <tuple>

#include "algorithms/orthogonal.hpp"

namespace cholfact {
namespace {

/// A margin keeps another way to measure the error from finding it over the accuracy.
bool is_worth_a_step(double error, double before, double accuracy) {
  return error > accuracy / 2 && error <= before / 2;
}

/// One cycle of flexible GMRES for A d = r, with each row divided by its norm.
class Cycle {
 public:
  static constexpr Index most_steps = 40;

  Cycle(const FactoredMatrix& matrix, std::span<const Scalar> norms)
      : matrix_(matrix),
        norms_(norms),
        rows_(static_cast<Index>(norms.size())),
        storage_(Count{rows_} * (2 * most_steps + 1), "the vectors of GMRES"),
        triangle_(most_steps) {}

  /// Adds d to x.
  void run(const Scalar* r, Scalar* x) {
    constexpr double reduction = 1e-10;
    for (Index i = 0; i < rows_; ++i) basis()(i, 0) = r[i] / norms_[i];
    right_ = {normalize(matrix_.processes, {basis().data, basis().data + rows_})};
    const double enough = reduction * right_[0];
    Index steps = 0;
    while (steps < most_steps && std::abs(right_.at(steps)) > enough && take_step(steps)) ++steps;
    for (Index k = steps - 1; k >= 0; --k) {
      const double part = right_.at(k) / triangle_[k].at(k);
      for (Index i = 0; i < k; ++i) right_.at(i) -= part * triangle_[k].at(i);
      for (Index i = 0; i < rows_; ++i) x[i] += part * directions()(i, k);
    }
  }

 private:
  struct Rotation {
    void apply(double& upper, double& lower) const {
      std::tie(upper, lower) =
          std::pair(cosine * upper + sine * lower, cosine * lower - sine * upper);
    }

    double cosine = 1;
    double sine = 0;
  };

  [[nodiscard]] View directions() const { return {storage_.data(), rows_, most_steps, rows_}; }
  [[nodiscard]] View basis() const {
    return {directions().column(most_steps), rows_, most_steps + 1, rows_};
  }

  /// Returns false if it has found nothing new.
  bool take_step(Index k) {
    const Vectors z{directions().column(k), rows_};
    Scalar* const next = basis().column(k + 1);
    for (Index i = 0; i < rows_; ++i) z.data[i] = basis()(i, k) * norms_[i];
    matrix_.factor.solve(System::a, z, z);
    matrix_.a.residual(nullptr, z.data, next);
    for (Index i = 0; i < rows_; ++i) next[i] /= -norms_[i];
    Coefficients& column = triangle_[k] =
        orthogonalize(matrix_.processes, basis().block({0, rows_}, {0, k + 1}), next);
    column.at(k + 1) = normalize(matrix_.processes, {next, next + rows_});

    for (Index i = 0; i < k; ++i) rotations_.at(i).apply(column.at(i), column.at(i + 1));
    const double length = std::hypot(column.at(k), column.at(k + 1));
    if (!is_good_pivot(length)) return false;
    rotations_.at(k) = {column.at(k) / length, column.at(k + 1) / length};
    rotations_.at(k).apply(column.at(k), column.at(k + 1));
    rotations_.at(k).apply(right_.at(k), right_.at(k + 1));
    return true;
  }

  const FactoredMatrix& matrix_;
  std::span<const Scalar> norms_;
  Index rows_;
  Buffer storage_;
  /// The columns of the Hessenberg matrix and its right-hand side, after the rotations.
  std::vector<Coefficients> triangle_;
  Coefficients right_{};
  std::array<Rotation, most_steps> rotations_;
};

}  // namespace

double error_of(const accel_misfit& misfit) {
  constexpr double most_residual = 1e-3;
  const bool is_void = !(misfit.residual_norm <= most_residual * misfit.b_norm);
  return is_void ? worse(misfit.error, misfit.residual_norm / misfit.b_norm) : misfit.error;
}

double lenient_error_of(const accel_misfit& misfit) {
  if (misfit.residual_norm == 0) return 0;
  return worse(misfit.residual_norm / (misfit.a_norm * misfit.x_norm + misfit.b_norm),
               error_of(misfit) * std::min(error_of(misfit), 1.0));
}

void solve_and_refine(Factor& factor, Residuals& residuals, const NullSpace* null_space,
                      int most_steps, double accuracy, std::span<accel_misfit> misfits) {
  Vectors b = residuals.b;
  Vectors r = residuals.r;
  b.columns = r.columns = static_cast<Index>(misfits.size());
  if (null_space != nullptr) copy(view_of(b), view_of(r));
  std::array<double, Residuals::most_columns> before{};
  before.fill(std::numeric_limits<double>::infinity());
  for (int step = 0; step <= most_steps; ++step) {
    if (null_space != nullptr) null_space->make_consistent(view_of(r));
    factor.solve(System::a, step == 0 && null_space == nullptr ? b : r, r);
    residuals.correct(step == 0, misfits);
    bool goes_on = false;
    for (std::size_t j = 0; j < misfits.size(); ++j) {
      const bool gains = std::isfinite(misfits[j].error) &&
                         is_worth_a_step(misfits[j].error, before.at(j), accuracy);
      before.at(j) = gains ? misfits[j].error : 0;
      goes_on |= gains;
    }
    if (!goes_on) return;
  }
}

accel_misfit improve_by_gmres(const FactoredMatrix& matrix, HostResiduals& residuals,
                              double accuracy) {
  constexpr int most_cycles = 10;
  constexpr int most_stalls = 3;
  const std::span x(residuals.x.data, residuals.x.rows);
  std::optional<Cycle> cycle;
  std::vector<Scalar> best_x;
  matrix.processes.together([&] {
    cycle.emplace(matrix, residuals.norms());
    best_x.assign(x.begin(), x.end());
  });
  accel_misfit best = residuals.measure(0);
  // Refinement that has diverged is a worse start than none.
  if (best.residual_norm > best.b_norm) {
    std::ranges::fill(x, 0);
    std::ranges::fill(best_x, 0);
    best = residuals.measure(0);
  }
  for (int count = 0, stalls = 0; count < most_cycles && stalls < most_stalls; ++count) {
    cycle->run(residuals.r.data, x.data());
    const accel_misfit now = residuals.measure(0);
    const double before = error_of(best);
    if (error_of(now) < before) {
      best = now;
      std::ranges::copy(x, best_x.begin());
    }
    if (is_worth_a_step(error_of(now), before, accuracy)) continue;
    stalls = error_of(best) <= accuracy || !std::isfinite(now.error) ? most_stalls : stalls + 1;
  }
  std::ranges::copy(best_x, x.begin());
  return best;
}

}  // namespace cholfact
