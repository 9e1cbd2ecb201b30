#include "support/checks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "support/text.hpp"
#include "support/workers.hpp"

namespace cholfact {
namespace {

void check_finite(ConstView vectors, Index first_row, ErrorKind kind, const char* fault) {
  for (Index j = 0; j < vectors.columns; ++j) {
    const Count bad = find_non_finite({vectors.column(j), vectors.column(j) + vectors.rows});
    if (bad >= 0)
      fail(kind, fault, " at row ", numbered(first_row + bad), " of column ", numbered(j));
  }
}

/// Whether the rows of each column rise from its diagonal and stay within the matrix. They do if
/// the ends are right, and no row falls but where a column starts. Counting falls takes no branch.
bool has_valid_rows(const SymmetricMatrix& a, Range columns) {
  const Index* const rows = a.rows.data();
  const Count first = a.column_start[columns.begin];
  Count falls = 0;
  for (Count p = first + 1; p < a.column_start[columns.end]; ++p) {
    falls += rows[p] <= rows[p - 1] ? 1 : 0;
  }
  for (Index j = columns.begin; j < columns.end; ++j) {
    const Count start = a.column_start[j];
    const Count end = a.column_start[j + 1];
    if (start == end) continue;
    if (rows[start] < j || rows[end - 1] >= a.n) return false;
    falls -= start > first && rows[start] <= rows[start - 1] ? 1 : 0;
  }
  return falls == 0;
}

void check_rows(const SymmetricMatrix& a, Range columns) {
  if (has_valid_rows(a, columns)) return;
  for (Index j = columns.begin; j < columns.end; ++j) {
    for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p) {
      const Index i = a.rows[p];
      const char* fault = nullptr;
      if (i < 0 || i >= a.n) {
        fault = "is outside the matrix";
      } else if (i < j) {
        fault = "is above the diagonal; give the lower triangle";
      } else if (p > a.column_start[j] && i <= a.rows[p - 1]) {
        fault = "is repeated or out of order; rows must increase within a column";
      }
      if (fault != nullptr) {
        fail(ErrorKind::bad_input, "the entry (", numbered(i), ", ", numbered(j), ") ", fault);
      }
    }
  }
}

}  // namespace

void check_threads(int threads) {
  if (threads < 0) fail(ErrorKind::bad_input, "threads must be at least 0");
}

void check_options(const Options& options) {
  const auto require = [](bool condition, const char* rule) {
    if (!condition) fail(ErrorKind::bad_input, rule);
  };
  check_threads(options.threads);
  require(options.accel_memory >= 0, "accel_memory must be at least 0");
  require(options.graph_batch >= -1, "graph_batch must be at least -1");
  require(options.accel_cutoff >= -1, "accel_cutoff must be at least -1");
  require(options.accel >= Accel::automatic && options.accel <= Accel::off,
          "accel must be automatic, on or off");
  require(options.block_size >= 1 || options.block_size == -1,
          "block_size must be at least 1, or -1 for the default");
  require(options.transport >= Transport::automatic && options.transport <= Transport::pinned,
          "transport must be automatic, mpi, ipc or pinned");
  require(options.ordering_effort >= OrderingEffort::automatic &&
              options.ordering_effort <= OrderingEffort::best,
          "ordering_effort must be automatic, quick or best");
  require(options.matrix_type >= MatrixType::spd && options.matrix_type <= MatrixType::semidefinite,
          "matrix_type must be spd, indefinite or semidefinite");
  require(options.precision >= Precision::double_only && options.precision <= Precision::single,
          "precision must be double, mixed or single");
  require(options.most_refinements >= 0, "most_refinements must be at least 0");
  require(options.accuracy >= 0, "accuracy must be at least 0");
  require(options.null_tolerance > 0 && options.null_tolerance < 1e-5,
          "null_tolerance must lie between 0 and 1e-5");
  require(options.schur_rows.empty() || options.matrix_type != MatrixType::semidefinite,
          "a Schur complement needs the matrix type 'spd' or 'indefinite'; with either, the "
          "complement itself may be singular");
  require(options.right_hand_sides >= 1, "right_hand_sides must be at least 1");
  require(options.permutation.empty() || options.ordering == Ordering::given,
          "a permutation needs the ordering 'given'");
}

void check_starts(const char* name, Indices starts, Count entries, int base) {
  const Count last = starts.size() - 1;
  bool rises = last >= 0 && starts[0] == base && starts[last] == entries + base;
  for (Count j = 0; rises && j < last; ++j) rises = starts[j] <= starts[j + 1];
  if (!rises) {
    fail(ErrorKind::bad_input, name, " must rise from ", base, " to the number of entries",
         base == 0 ? ", " : " plus 1, ", entries + base);
  }
}

void check_pattern(const SymmetricMatrix& a, int threads) {
  if (a.n < 0 || std::ssize(a.column_start) != Count{a.n} + 1) {
    fail(ErrorKind::bad_input, "column_start has ", a.column_start.size(), " items, but n is ", a.n,
         " and it needs n + 1");
  }
  check_starts("column_start", a.column_start, std::ssize(a.rows));
  Workers(threads).for_each_piece({0, a.n}, items_per_task / 4,
                                  [&](Range some) { check_rows(a, some); });
}

void check_matrix(const SymmetricMatrix& a, int threads) {
  check_threads(threads);
  check_pattern(a, threads);
  if (a.values.size() != a.rows.size()) {
    fail(ErrorKind::bad_input, "the matrix has ", a.rows.size(), " entries but ", a.values.size(),
         " values");
  }
}

void check_values(const Values& values, Count entries) {
  if (std::ssize(values.entries) != entries) {
    fail(ErrorKind::bad_input, values.entries.size(),
         " values were given, but the analysed pattern has ", entries, " entries");
  }
  if (entries > 0 && values.entries.data() == nullptr) {
    fail(ErrorKind::bad_input, "the values are null");
  }
  if (!std::isfinite(values.shift)) fail(ErrorKind::bad_input, "the shift is NaN or infinite");
}

void check_vectors(const DenseMatrix& x, Index n) {
  if (x.rows < 0 || x.columns < 0 || std::ssize(x.values) != Count{x.rows} * x.columns) {
    fail(ErrorKind::bad_input, "a ", x.rows, " x ", x.columns, " dense matrix has ",
         x.values.size(), " values");
  }
  if (x.rows != n) {
    fail(ErrorKind::bad_input, "the vectors have ", x.rows, " rows but the matrix has ", n);
  }
}

void check_vector_pair(const DenseMatrix& x, const DenseMatrix& b, Index n) {
  check_vectors(x, n);
  check_vectors(b, n);
  if (x.columns != b.columns) {
    fail(ErrorKind::bad_input, "x has ", x.columns, " columns but b has ", b.columns);
  }
}

void check_permutation(std::span<const Index> permutation, Index n, Index base) {
  if (std::ssize(permutation) != n) {
    fail(ErrorKind::bad_input, "the permutation has ", permutation.size(),
         " items but the matrix has ", n, " rows");
  }
  std::vector<bool> seen(n);
  for (const Index item : permutation) {
    if (item < base || item - base >= n) {
      fail(ErrorKind::bad_input, "the permutation holds ", item, ", which is outside ", base,
           " to ", n - 1 + base);
    }
    if (seen[item - base]) fail(ErrorKind::bad_input, "the permutation holds ", item, " twice");
    seen[item - base] = true;
  }
}

Index count_columns(std::span<const Scalar> b, std::span<const Scalar> x, Index n) {
  const Count columns = n == 0 ? 0 : std::ssize(b) / n;
  if (columns * n != std::ssize(b) || x.size() != b.size() ||
      columns > std::numeric_limits<Index>::max()) {
    fail(ErrorKind::bad_input, "b has ", b.size(), " values and x has ", x.size(),
         "; both need the same number of columns of ", n, " rows");
  }
  return static_cast<Index>(columns);
}

void check_system(System system, ConstVectors b, ConstVectors x, Index n) {
  if (system < System::a || system > System::expand) {
    fail(ErrorKind::bad_input, "the system is unknown");
  }
  for (const auto& [name, vectors] : {std::pair("b", b), std::pair("x", x)}) {
    if (vectors.rows != n || vectors.columns < 0 || vectors.columns != b.columns) {
      fail(ErrorKind::bad_input, "b is ", b.rows, " x ", b.columns, " and x is ", x.rows, " x ",
           x.columns, "; both need the same number of columns of ", n, " rows");
    }
    if (vectors.stride < n) {
      fail(ErrorKind::bad_input, "the leading dimension of ", name, " is ", vectors.stride,
           ", which is less than its ", n, " rows");
    }
    if (vectors.data == nullptr && n > 0 && b.columns > 0) {
      fail(ErrorKind::bad_input, name, " is null");
    }
  }
  if (b.data == x.data && b.stride != x.stride && n > 0 && b.columns > 1) {
    fail(ErrorKind::bad_input, "x is b, but their leading dimensions differ");
  }
}

void check_right_hand_sides(ConstView b, Index first_row) {
  check_finite(b, first_row, ErrorKind::bad_input, "the right-hand side is NaN or infinite");
}

void check_solutions(ConstView x, Index first_row) {
  check_finite(x, first_row, ErrorKind::other, "the solution overflows");
}

Count find_non_finite(std::span<const Scalar> values) {
  // Solves call this on every vector, so a pass that vectorizes comes before the search: adding 1
  // to the exponent carries into the sign bit only for NaN and infinity.
  constexpr std::uint64_t exponent = std::uint64_t{0x7ff} << 52;
  std::uint64_t carries = 0;
  for (const Scalar value : values) {
    carries |= (std::bit_cast<std::uint64_t>(value) & exponent) + (std::uint64_t{1} << 52);
  }
  if (carries >> 63 == 0) return -1;
  return std::find_if(values.begin(), values.end(), [](Scalar v) { return !std::isfinite(v); }) -
         values.begin();
}

void check_memory(Memory memory) {
  if (memory != Memory::host && memory != Memory::gpu)
    fail(ErrorKind::bad_input, "the memory is unknown");
}

}  // namespace cholfact
