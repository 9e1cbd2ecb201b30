#include "files/stored_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

using Entry = StoredMatrix::Entry;
using Symmetry = StoredMatrix::Symmetry;

/// How far a_ij and a_ji of a `general` file may differ, relative to sqrt(|a_ii a_jj|).
constexpr Scalar symmetry_tolerance = 1e-10;

/// Above this order, a file with fewer entries than rows is refused before memory is taken for it.
constexpr Index largest_hollow_order = 1 << 22;

template <class... Parts>
[[noreturn]] void refuse(const StoredMatrix& stored, const Parts&... parts) {
  fail(ErrorKind::bad_input, stored.name, ": ", parts...);
}

Index lower_row(const Entry& entry) {
  return std::max(entry.row, entry.column);
}

Index lower_column(const Entry& entry) {
  return std::min(entry.row, entry.column);
}

/// What a file stores for one position of the lower triangle and for its mirror image.
struct Pair {
  Index row = 0;
  Index column = 0;
  std::optional<Scalar> lower;
  std::optional<Scalar> upper;
};

/// Calls visit(pair) for each position in column order. Duplicates are summed in the file's order.
template <class Visit>
void for_each_pair(std::vector<Entry>& entries, const Visit& visit) {
  const auto before = [](const Entry& a, const Entry& b) {
    return std::pair(lower_column(a), lower_row(a)) < std::pair(lower_column(b), lower_row(b));
  };
  if (!std::is_sorted(entries.begin(), entries.end(), before)) {
    std::stable_sort(entries.begin(), entries.end(), before);
  }
  for (auto entry = entries.begin(); entry != entries.end();) {
    const Entry first = *entry;
    Pair pair{lower_row(first), lower_column(first), {}, {}};
    for (; entry != entries.end() && !before(first, *entry); ++entry) {
      std::optional<Scalar>& sum = entry->row >= entry->column ? pair.lower : pair.upper;
      sum = sum.value_or(0) + entry->value;
    }
    visit(pair);
  }
}

bool stores_one_triangle(const StoredMatrix& stored) {
  const auto any = [&](auto test) {
    return std::any_of(stored.entries.begin(), stored.entries.end(), test);
  };
  return any([](const Entry& e) { return e.row > e.column; }) !=
         any([](const Entry& e) { return e.row < e.column; });
}

/// sqrt(|a_ii|) for each row.
std::vector<Scalar> diagonal_scales(const StoredMatrix& stored) {
  std::vector<Scalar> scales(stored.rows);
  for (const Entry& entry : stored.entries) {
    if (entry.row == entry.column) scales[entry.row] += entry.value;
  }
  for (Scalar& scale : scales) scale = std::sqrt(std::abs(scale));
  return scales;
}

std::string describe(const StoredMatrix& stored, const Pair& pair) {
  const auto side = [&](Index i, Index j, std::optional<Scalar> value) {
    const std::string state = !value ? "absent" : stored.has_values ? text(*value) : "present";
    return text("(", i + 1, ", ", j + 1, ") is ", state);
  };
  return side(pair.row, pair.column, pair.lower) + " but " +
         side(pair.column, pair.row, pair.upper);
}

void check_header(const StoredMatrix& stored, const ReadOptions& options) {
  if (stored.rows != stored.columns) {
    refuse(stored, "the matrix is not square: it is ", stored.rows, " x ", stored.columns);
  }
  if (stored.symmetry == Symmetry::skew) {
    refuse(stored, "the matrix is not symmetric: the file says skew-symmetric");
  }
  if (!stored.has_values && !options.allow_pattern) {
    refuse(stored, "the file is a pattern with no values; only --analyse-only can use it");
  }
  if (stored.rows > largest_hollow_order && std::ssize(stored.entries) < stored.rows) {
    refuse(stored, stored.entries.size(), " entries cannot fill the diagonal of ", stored.rows,
           " rows");
  }
}

}  // namespace

SymmetricMatrix to_symmetric(StoredMatrix stored, const ReadOptions& options) {
  check_header(stored, options);
  const bool one_triangle = stores_one_triangle(stored);
  const bool mirrored = stored.symmetry == Symmetry::symmetric || (options.mirror && one_triangle);
  const std::vector<Scalar> scales = diagonal_scales(stored);
  const auto agrees = [&](const Pair& pair) {
    const bool both = pair.lower && pair.upper;
    if (pair.row == pair.column) return true;
    if (mirrored) return !both || *pair.lower == *pair.upper;
    if (!stored.has_values) return both;
    // A file that stores one triangle is refused however small its entries, unless they are zeros.
    const Scalar tolerance = one_triangle ? 0 : symmetry_tolerance;
    return std::abs(pair.lower.value_or(0) - pair.upper.value_or(0)) <=
           tolerance * scales[pair.row] * scales[pair.column];
  };

  SymmetricMatrix a{stored.rows, std::vector<Count>(Count{stored.rows} + 1), {}, {}};
  a.rows.reserve(stored.entries.size());
  if (stored.has_values) a.values.reserve(stored.entries.size());
  Count stored_twice = 0;
  for_each_pair(stored.entries, [&](const Pair& pair) {
    if (!std::isfinite(pair.lower.value_or(0)) || !std::isfinite(pair.upper.value_or(0))) {
      refuse(stored, "the duplicates of (", pair.row + 1, ", ", pair.column + 1,
             ") sum to an infinite value");
    }
    if (!agrees(pair)) {
      refuse(stored, "the matrix is not symmetric: ", describe(stored, pair),
             one_triangle ? "; the file stores one triangle, which --mirror would accept" : "");
    }
    if (mirrored && pair.lower && pair.upper) ++stored_twice;
    ++a.column_start[pair.column + 1];
    a.rows.push_back(pair.row);
    if (stored.has_values) a.values.push_back(pair.lower.value_or(pair.upper.value_or(0)));
  });
  std::partial_sum(a.column_start.begin(), a.column_start.end(), a.column_start.begin());
  if (stored_twice > 0 && options.warn) {
    options.warn(text(stored.name, ": the file says symmetric but stores ", stored_twice,
                      " entries in both triangles; each counts once"));
  }
  return a;
}

DenseMatrix to_dense(const StoredMatrix& stored, Index n) {
  if (!stored.has_values) refuse(stored, "the file is a pattern with no values");
  if (stored.rows != n)
    refuse(stored, "the file has ", stored.rows, " rows but the matrix has ", n);
  if (stored.columns == 0) refuse(stored, "the file has no columns");
  DenseMatrix x{n, stored.columns, std::vector<Scalar>(Count{n} * stored.columns)};
  const Scalar mirror_sign = stored.symmetry == Symmetry::skew ? -1 : 1;
  for (const auto& [i, j, value] : stored.entries) {
    x.values[Count{j} * n + i] += value;
    if (stored.symmetry != Symmetry::general && i != j) {
      x.values[Count{i} * n + j] += mirror_sign * value;
    }
  }
  if (const Count bad = find_non_finite(x.values); bad >= 0) {
    refuse(stored, "the duplicates of (", bad % n + 1, ", ", bad / n + 1,
           ") sum to an infinite value");
  }
  return x;
}

}  // namespace cholfact
