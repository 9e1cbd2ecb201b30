#include <atomic>
#include <cmath>

#include "files/stored_matrix.hpp"
#include "support/checks.hpp"
#include "support/memory.hpp"
#include "support/pages.hpp"

namespace cholfact {

DenseMatrix to_dense(const StoredMatrix& stored, Workers& workers) {
  if (stored.columns > largest_hollow_order && stored.entry_count < stored.columns) {
    stored.refuse(stored.entry_count, " entries cannot fill ", stored.columns, " columns");
  }
  const Index n = stored.rows;
  require_memory(static_cast<double>(n) * stored.columns * scalar_bytes,
                 "the vectors of " + stored.name);
  DenseMatrix x{n, stored.columns, {}};
  reserve_pages(x.values, Count{n} * x.columns, workers);
  x.values.resize(Count{n} * x.columns);

  std::atomic<bool> overflows = false;
  const auto add = [&](Index i, Index j, Scalar value) {
    Scalar& sum = x.values[Count{j} * n + i];
    sum += value;
    if (!std::isfinite(sum)) overflows = true;
  };
  const Scalar mirror_sign = stored.symmetry == Header::Symmetry::skew ? -1 : 1;
  workers.for_each(stored.entries.stripe_count(), [&](Index stripe) {
    stored.entries.for_each(stripe, [&](const Entry& entry) {
      add(entry.row, entry.column, entry.value);
      if (stored.symmetry != Header::Symmetry::general && entry.row != entry.column) {
        add(entry.column, entry.row, mirror_sign * entry.value);
      }
    });
  });
  if (overflows) {
    const Count first = find_non_finite(x.values);
    stored.refuse_overflow(first % n, first / n);
  }
  return x;
}

}  // namespace cholfact
