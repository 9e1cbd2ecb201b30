#include "algorithms/guides.hpp"

namespace cholfact {

void find_row_norms(SymmetricOperator& a, std::span<const Scalar> diagonal,
                    std::span<Scalar> scratch, std::span<Scalar> norms) {
  std::ranges::fill(scratch, 1);
  a.sum_magnitudes(scratch.data(), diagonal, norms);
  std::ranges::replace(norms, 0, 1);
}

void find_guides(const Processes& processes, SymmetricOperator& a,
                 std::span<const std::int8_t> signs, std::span<Scalar> guides) {
  const Range all{0, static_cast<Index>(guides.size())};
  const auto sign_of = [&](Index i) { return signs.empty() ? 0 : int{signs[i]}; };
  const bool has_zero = a.copy_diagonal(guides);
  std::vector<Scalar> norms;
  std::vector<Scalar> sums;
  if (processes.any(has_zero)) {
    processes.together([&] {
      norms.resize(all.size());
      sums.resize(all.size());
    });
    find_row_norms(a, guides, sums, norms);
    a.sum_magnitudes(norms.data(), guides, sums);
  } else if (signs.empty()) {
    return;
  }
  a.team().for_each_piece(all, rows_per_task, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      guides[i] =
          accel_guide(sign_of(i), guides[i], norms.empty() ? 0 : sums[i] * norms[i] * norms[i]);
    }
  });
}

}  // namespace cholfact
