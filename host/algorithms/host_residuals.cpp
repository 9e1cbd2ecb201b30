#include "algorithms/host_residuals.hpp"

#include <mutex>

namespace cholfact {
namespace {

/// Collective. The largest in each place of what visit(i) returns for the rows. NaN counts as
/// infinite.
template <std::size_t Size, class Visit>
std::array<double, Size> largest_over_rows(const Processes& processes, const ThreadTeam& team,
                                           Index rows, const Visit& visit) {
  std::array<double, Size> all{};
  std::mutex mutex;
  team.for_each_piece({0, rows}, rows_per_task, [&](Range some) {
    std::array<double, Size> own{};
    for (Index i = some.begin; i < some.end; ++i)
      std::ranges::transform(own, visit(i), own.begin(), worse);
    const std::lock_guard lock(mutex);
    for (std::size_t k = 0; k < Size; ++k)
      all[k] = std::isnan(own[k]) ? INFINITY : std::max(all[k], own[k]);
  });
  processes.keep_largest(all);
  return all;
}

}  // namespace

void HostResiduals::correct(bool is_first, std::span<accel_misfit> misfits) {
  for (Index j = 0; j < std::ssize(misfits); ++j) {
    Scalar* const solution = view_of(x).column(j);
    const Scalar* const correction = view_of(r).column(j);
    a_.team().for_each_piece({0, x.rows}, rows_per_task, [&](Range rows) {
      for (Index i = rows.begin; i < rows.end; ++i)
        solution[i] = correction[i] + (is_first ? 0 : solution[i]);
    });
    misfits[j] = measure(j);
  }
}

accel_misfit HostResiduals::measure(Index j) {
  const Scalar* const given = view_of(b).column(j);
  const Scalar* const solution = view_of(x).column(j);
  Scalar* const residual = view_of(r).column(j);
  a_.residual(given, solution, residual);
  const double x_norm = largest_over_rows<1>(processes_, a_.team(), x.rows, [&](Index i) {
    return std::array{std::abs(solution[i]) * (weights_.empty() ? 1 : weights_[i])};
  })[0];
  const auto [error, residual_norm, a_norm, b_norm] =
      largest_over_rows<4>(processes_, a_.team(), x.rows, [&](Index i) {
        const double size = std::abs(residual[i]);
        return std::array{size == 0 ? 0 : size / (norms_[i] * x_norm + std::abs(given[i])), size,
                          norms_[i], std::abs(given[i])};
      });
  return {error, residual_norm, a_norm, x_norm, b_norm};
}

}  // namespace cholfact
