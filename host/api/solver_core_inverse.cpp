// Some of A^-1: its entries in a pattern, and its products with sparse vectors.

#include <atomic>

#include "api/solver_core.hpp"
#include "cpu/pruned_solve.hpp"
#include "support/checks.hpp"
#include "support/memory.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

void check_sparse(const SparseMatrix& b, Index rows) {
  if (b.rows != rows)
    fail(ErrorKind::bad_input, "b has ", b.rows, " rows where ", rows, " are needed");
  if (b.columns < 0 || std::ssize(b.column_start) != Count{b.columns} + 1 ||
      b.values.size() != b.entry_rows.size()) {
    fail(ErrorKind::bad_input,
         "b needs an offset for each column and one more, and a value for each entry");
  }
  check_starts("b's offsets", b.column_start, std::ssize(b.values));
  for (const Index row : b.entry_rows) {
    if (row < 0 || row >= rows)
      fail(ErrorKind::bad_input, "b has an entry outside its ", rows, " rows");
  }
  if (find_non_finite(b.values) >= 0) fail(ErrorKind::bad_input, "b has NaN or infinity");
}

void copy_to_gpu(std::span<const Scalar> from, Scalar* to) {
  constexpr Count most = Count{1} << 30;
  for (Count first = 0; first < std::ssize(from); first += most) {
    const auto size = static_cast<Index>(std::min(most, std::ssize(from) - first));
    copy_vectors({&from[first], size}, {to + first, size, 1, size, Memory::gpu});
  }
}

}  // namespace

Problem& SolverCore::invertible() const {
  Problem& problem = wholly_factored();
  const Inertia counts = inertia();
  if (counts.zero > 0) {
    fail(ErrorKind::bad_input, "the matrix has no inverse: its null space has the dimension ",
         counts.zero);
  }
  refuse_regularized("the inverse");
  return problem;
}

/// Only a CPU notes the range of A's diagonal.
Underflow SolverCore::underflow_for_units() const {
  const Pivots& pivots = summary();
  const bool is_safe =
      pivots.largest_diagonal > 0 && pivots.allows_flushing() && pivots.least_flushable_norm() <= 1;
  return is_safe ? Underflow::flushed : Underflow::gradual;
}

void SolverCore::invert(Scalar* InverseParts::*part, std::span<Scalar> result,
                        Memory memory) const {
  Problem& problem = invertible();
  const bool is_diagonal = part == &InverseParts::diagonal;
  const bool is_spread = !is_diagonal && triplets_;
  processes().together([&] {
    const Count size = is_diagonal ? own_rows().rows.size() : value_count();
    if (std::ssize(result) != size || (size > 0 && result.data() == nullptr))
      fail(ErrorKind::bad_input, "the result needs room for exactly ", size, " values");
    check_memory(memory);
  });
  InverseParts parts{.memory = memory};
  parts.*part = result.data();
  if (memory == Memory::gpu && !is_spread && problem.invert_in_place(parts)) return;

  Array<Scalar> staged;
  Array<Scalar> sums;
  processes().together([&] {
    staged.resize(memory == Memory::gpu ? result.size() : 0);
    sums.resize(is_spread ? triplets_->entry_count() : 0);
  });
  const std::span on_host = memory == Memory::gpu ? std::span(staged) : result;
  parts.*part = is_spread ? sums.data() : on_host.data();
  parts.memory = Memory::host;
  const UnderflowScope scope(underflow_for_units());
  problem.invert(parts);
  processes().together([&] {
    if (is_spread) triplets_->spread(sums.data(), on_host.data());
    if (find_non_finite(on_host) >= 0) fail(ErrorKind::other, "the inverse overflows");
    copy_to_gpu(staged, result.data());
  });
}

void SolverCore::inverse_diagonal(std::span<Scalar> diagonal, Memory memory) const {
  invert(&InverseParts::diagonal, diagonal, memory);
}

void SolverCore::selected_inverse(std::span<Scalar> entries, Memory memory) const {
  invert(&InverseParts::entries, entries, memory);
}

TriangularMatrix SolverCore::inverse_on_l() const {
  Problem& problem = invertible();
  const UnderflowScope scope(underflow_for_units());
  TriangularMatrix z = problem.inverse_on_l();
  processes().together([&] {
    if (find_non_finite(z.values) >= 0) fail(ErrorKind::other, "the inverse overflows");
  });
  return z;
}

bool SolverCore::solve_pruned(const SparseMatrix& b, const std::vector<Index>* wanted,
                              const std::function<void(Index, Index, Scalar)>& take) const {
  if (refines()) return false;
  const FallbackFactor& factor = analysed().own_factor();
  // Fetching the factor takes about as long as a GPU's solves for this many vectors.
  constexpr Index least_columns_for_gpu = 128;
  if (factor.placement().further.is_of_part ||
      (factor.resident() != nullptr && b.columns < least_columns_for_gpu)) {
    return false;
  }
  const PrunedSolve solve(factor.tree(), b, wanted);
  // Only a full solve shares one piece among the threads.
  if (solve.share() * std::max(factor.threads() * 32.0 / (b.columns + 31), 2.0) > 1) return false;
  std::atomic<bool> overflows = false;
  factor.with_host_panels([&](const HostPanels& panels) {
    solve.run(panels, factor.threads(), [&](Index i, Index j, Scalar value) {
      if (!std::isfinite(value)) overflows = true;
      if (value != 0) take(i, j, value);
    });
  });
  if (overflows) fail(ErrorKind::other, "the solution overflows");
  return true;
}

void SolverCore::solve_sparse(const SparseMatrix& b, const std::vector<Index>* wanted,
                              const std::function<void(Index, Index, Scalar)>& take) const {
  if (solve_pruned(b, wanted, take)) return;
  constexpr Index most_columns = 32;
  double most = b.columns;
  processes().keep_largest({&most, 1});
  Buffer storage;
  processes().together([&] {
    if (b.columns != most) fail(ErrorKind::bad_input, "the ranks differ in the columns of b");
    storage = Buffer(Count{b.rows} * std::min(b.columns, most_columns), "a sparse solve");
  });
  const Range all{0, b.columns};
  for (Index k = 0; k < all.piece_count(most_columns); ++k) {
    const Range some = all.piece(k, most_columns);
    const View x{storage.data(), b.rows, some.size(), b.rows};
    cholfact::clear(x);
    for (Index j = some.begin; j < some.end; ++j) {
      for (Count p = b.column_start[j]; p < b.column_start[j + 1]; ++p)
        x(b.entry_rows[p], j - some.begin) += b.values[p];
    }
    solve(System::a, in_host_memory(x), in_host_memory(x));
    processes().together([&] {
      const Index count = wanted != nullptr ? static_cast<Index>(wanted->size()) : b.rows;
      for (Index j = some.begin; j < some.end; ++j) {
        for (Index i = 0; i < count; ++i) {
          if (const Scalar value = x(wanted != nullptr ? (*wanted)[i] : i, j - some.begin);
              value != 0)
            take(i, j, value);
        }
      }
    });
  }
}

DenseMatrix SolverCore::solve_at(const SparseMatrix& b, Indices wanted) const {
  const Index n = wholly_factored().own_rows().rows.size();
  std::vector<Index> rows;
  DenseMatrix x;
  processes().together([&] {
    check_sparse(b, n);
    if (!std::in_range<Index>(wanted.size()) || (wanted.size() != 0 && wanted.data() == nullptr))
      fail(ErrorKind::bad_input, "the wanted rows are null, or over 2^31 - 1");
    for (Index i = 0; i < wanted.size(); ++i) {
      if (wanted[i] < 0 || wanted[i] >= n)
        fail(ErrorKind::bad_input, "a wanted row lies outside the ", n, " rows");
      rows.push_back(static_cast<Index>(wanted[i]));
    }
    require_memory(static_cast<double>(rows.size()) * b.columns * scalar_bytes, "the wanted rows");
    x = {static_cast<Index>(rows.size()), b.columns, std::vector<Scalar>(rows.size() * b.columns)};
  });
  solve_sparse(b, &rows,
               [&](Index i, Index j, Scalar value) { x.values[i + Count{j} * x.rows] = value; });
  return x;
}

SparseMatrix SolverCore::solve_sparse(const SparseMatrix& b) const {
  const Index n = wholly_factored().own_rows().rows.size();
  std::vector<std::vector<std::pair<Index, Scalar>>> columns;
  processes().together([&] {
    check_sparse(b, n);
    columns.resize(b.columns);
  });
  solve_sparse(b, nullptr,
               [&](Index i, Index j, Scalar value) { columns[j].emplace_back(i, value); });
  SparseMatrix x;
  processes().together([&] {
    x = {n, b.columns, {0}, {}, {}};
    for (const auto& column : columns)
      x.column_start.push_back(x.column_start.back() + std::ssize(column));
    x.entry_rows.reserve(x.column_start.back());
    x.values.reserve(x.column_start.back());
    for (auto& column : columns) {
      if (!std::ranges::is_sorted(column)) std::ranges::sort(column);
      for (const auto& [row, value] : std::exchange(column, {})) {
        x.entry_rows.push_back(row);
        x.values.push_back(value);
      }
    }
  });
  return x;
}

}  // namespace cholfact
