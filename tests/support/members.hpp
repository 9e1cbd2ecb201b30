#pragma once

#include "support/expectations.hpp"
#include "support/signed_problems.hpp"

namespace cholfact::test {

/// The data of a batch. Member m has A times 1 + m / 4, and a shift of m / 8.
struct Members {
  Members(SymmetricMatrix matrix, Index count, Index columns_each = 1)
      : a(std::move(matrix)), size(count), each(columns_each), b(random_vectors(a.n, size * each)) {
    for (Index m = 0; m < size; ++m) {
      for (const Scalar value : a.values) values.push_back(value * (1 + m / 4.0));
      shifts.push_back(m / 8.0);
    }
  }

  [[nodiscard]] std::span<Scalar> values_of(Index m) {
    return std::span(values).subspan(m * a.values.size(), a.values.size());
  }

  [[nodiscard]] SymmetricMatrix matrix_of(Index m) {
    SymmetricMatrix own = a;
    std::ranges::copy(values_of(m), own.values.begin());
    std::vector<Entry> entries = entries_of(own);
    for (Index i = 0; i < a.n; ++i) entries.push_back({i, i, shifts[m]});
    return assembled(a.n, entries);
  }

  [[nodiscard]] Batch batch(const Options& options) const {
    Solver solver(options);
    solver.analyse(a);
    return {solver, size};
  }

  [[nodiscard]] std::vector<Scalar> solved_by(Batch& batch) const {
    std::vector<Scalar> x(b.values.size());
    batch.solve({b.values.data(), a.n, b.columns}, {x.data(), a.n, b.columns});
    return x;
  }

  /// The backward error of a member's part of all solutions.
  [[nodiscard]] double error_of(Index m, const std::vector<Scalar>& x) {
    const auto own = [&, length = Count{a.n} * each](const std::vector<Scalar>& all) {
      return DenseMatrix{a.n, each, {all.begin() + m * length, all.begin() + (m + 1) * length}};
    };
    return backward_error(matrix_of(m), own(x), own(b.values));
  }

  SymmetricMatrix a;
  Index size;
  Index each;
  std::vector<Scalar> values;
  std::vector<Scalar> shifts;
  DenseMatrix b;
};

}  // namespace cholfact::test
