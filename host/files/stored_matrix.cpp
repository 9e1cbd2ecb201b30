#include "files/stored_matrix.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "support/arithmetic.hpp"
#include "support/asymmetry.hpp"
#include "support/call_back.hpp"
#include "support/memory.hpp"
#include "support/pages.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

using Symmetry = Header::Symmetry;

/// The sum of the entries at one position.
struct Sum {
  void add(Scalar term) {
    value += term;
    is_stored = true;
  }

  Scalar value = 0;
  bool is_stored = false;
};

/// What a file stores for one position of the lower triangle and for its mirror image.
struct Pair {
  [[nodiscard]] bool has_both() const { return lower.is_stored && upper.is_stored; }
  [[nodiscard]] bool is_finite() const {
    return std::isfinite(lower.value) && std::isfinite(upper.value);
  }

  Index row = none;
  Index column = none;
  Sum lower{};
  Sum upper{};
};

/// Calls visit(pair) for each position of a sorted stripe. Duplicates add up in the file's order.
template <class Visit>
[[gnu::flatten]] void for_each_pair(const Entries& entries, Index stripe, const Visit& visit) {
  Pair pair;
  entries.for_each(stripe, [&](const Entry& entry) {
    if (entry.lower_row() != pair.row || entry.lower_column() != pair.column) {
      if (pair.row != none) visit(pair);
      pair = {entry.lower_row(), entry.lower_column()};
    }
    if (entry.row >= entry.column) {
      pair.lower.add(entry.value);
    } else {
      pair.upper.add(entry.value);
    }
  });
  if (pair.row != none) visit(pair);
}

std::string describe(const StoredMatrix& stored, const Pair& pair) {
  const auto side = [&](Index i, Index j, Sum sum) {
    const std::string state = !sum.is_stored      ? "absent"
                              : stored.has_values ? text(sum.value)
                                                  : "present";
    return text("(", i + stored.base, ", ", j + stored.base, ") is ", state);
  };
  return side(pair.row, pair.column, pair.lower) + " but " +
         side(pair.column, pair.row, pair.upper);
}

/// Makes two passes over the stripes. The first finds where each belongs in the result, and what is
/// needed to judge the symmetry. The second judges and writes.
class Folder {
 public:
  Folder(StoredMatrix& stored, const ReadOptions& options, Workers& workers)
      : stored_(stored),
        options_(options),
        workers_(workers),
        stripe_start_(stored.entries.stripe_count() + 1),
        scales_(stored.rows) {}

  SymmetricMatrix fold() {
    const Index stripes = stored_.entries.stripe_count();
    workers_.for_each(stripes, [&](Index stripe) { survey(stripe); });
    std::partial_sum(stripe_start_.begin(), stripe_start_.end(), stripe_start_.begin());
    one_triangle_ = any_below_ != any_above_;
    const bool may_mirror = options_.mirror || stored_.symmetry == Symmetry::unstated;
    mirrored_ = stored_.symmetry == Symmetry::symmetric || (may_mirror && one_triangle_);

    allocate(stripe_start_.back());
    workers_.for_each(stripes, [&](Index stripe) { write(stripe); });
    if (stored_twice_ > 0) {
      call_back(options_.warn,
                text(stored_.name, ": the file says symmetric but stores ", stored_twice_.load(),
                     " entries in both triangles; each counts once"));
    }
    return std::move(a_);
  }

 private:
  void survey(Index stripe) {
    stored_.entries.sort(stripe);
    const Range columns = stored_.entries.stripe(stripe);
    std::fill_n(&scales_[columns.begin], columns.size(), 0);
    Count pairs = 0;
    bool below = false;
    bool above = false;
    for_each_pair(stored_.entries, stripe, [&](const Pair& pair) {
      ++pairs;
      if (pair.row == pair.column) {
        scales_[pair.row] = std::sqrt(std::abs(pair.lower.value));
      } else {
        below |= pair.lower.is_stored;
        above |= pair.upper.is_stored;
      }
    });
    stripe_start_[stripe + 1] = pairs;
    if (below) any_below_ = true;
    if (above) any_above_ = true;
  }

  void allocate(Count entries) {
    a_.n = stored_.rows;
    const Count starts = Count{a_.n} + 1;
    const Count values = stored_.has_values ? entries : 0;
    require_memory((starts + values) * scalar_bytes + entries * Count{sizeof(Index)},
                   "the matrix of " + stored_.name);
    reserve_pages(a_.values, values, workers_);
    reserve_pages(a_.rows, entries, workers_);
    reserve_pages(a_.column_start, starts, workers_);
    workers_.for_each(3, [&](Index array) {
      if (array == 0) a_.values.resize(values);
      if (array == 1) a_.rows.resize(entries);
      if (array == 2) a_.column_start.resize(starts);
    });
  }

  void write(Index stripe) {
    Count end = stripe_start_[stripe];
    Count stored_twice = 0;
    for_each_pair(stored_.entries, stripe, [&](const Pair& pair) {
      if (!pair.is_finite() || !agrees(pair)) refuse_pair(pair);
      if (mirrored_ && pair.has_both()) ++stored_twice;
      a_.rows[end] = pair.row;
      if (stored_.has_values)
        a_.values[end] = pair.lower.is_stored ? pair.lower.value : pair.upper.value;
      a_.column_start[pair.column + 1] = ++end;
    });
    stored_twice_ += stored_twice;

    // An empty column ends where the one before it does.
    const Range columns = stored_.entries.stripe(stripe);
    end = stripe_start_[stripe];
    for (Index j = columns.begin; j < columns.end; ++j) {
      end = std::max(end, a_.column_start[j + 1]);
      a_.column_start[j + 1] = end;
    }
  }

  [[nodiscard]] bool agrees(const Pair& pair) const {
    if (pair.row == pair.column) return true;
    if (mirrored_) return !pair.has_both() || pair.lower.value == pair.upper.value;
    if (!stored_.has_values) return pair.has_both();
    // A file that stores one triangle is refused however small its entries, unless they are zeros.
    const Scalar tolerance = one_triangle_ ? 0 : symmetry_tolerance;
    return std::abs(pair.lower.value - pair.upper.value) <=
           tolerance * scales_[pair.row] * scales_[pair.column];
  }

  [[noreturn, gnu::noinline]] void refuse_pair(Pair pair) const {
    if (!pair.is_finite()) stored_.refuse_overflow(pair.row, pair.column);
    stored_.refuse("the matrix is not symmetric: ", describe(stored_, pair), advice_on(pair));
  }

  [[nodiscard]] std::string advice_on(const Pair& mismatch) const {
    if (one_triangle_) return "; the file stores one triangle, which --mirror would accept";
    if (mirrored_) return {};
    MismatchSurvey survey(mismatch.row, mismatch.column);
    const auto counts = [&](Sum sum) {
      return stored_.has_values ? sum.value != 0 : sum.is_stored;
    };
    for (Index stripe = 0; stripe < stored_.entries.stripe_count(); ++stripe) {
      for_each_pair(stored_.entries, stripe, [&](const Pair& pair) {
        if (counts(pair.lower)) survey.note(pair.row, pair.column);
        if (counts(pair.upper)) survey.note(pair.column, pair.row);
      });
    }
    return survey.zeroed_line();
  }

  StoredMatrix& stored_;
  const ReadOptions& options_;
  Workers& workers_;

  /// Where each stripe starts among the result's entries.
  std::vector<Count> stripe_start_;
  /// sqrt(|a_ii|) for each row.
  Array<Scalar> scales_;
  std::atomic<bool> any_below_ = false;
  std::atomic<bool> any_above_ = false;
  bool one_triangle_ = false;
  bool mirrored_ = false;

  SymmetricMatrix a_;
  std::atomic<Count> stored_twice_ = 0;
};

}  // namespace

void check_matrix_header(const Header& header, const ReadOptions& options) {
  if (header.rows != header.columns) {
    header.refuse("the matrix is not square: it is ", header.rows, " x ", header.columns);
  }
  if (header.symmetry == Symmetry::skew) {
    header.refuse("the matrix is not symmetric: the file says skew-symmetric");
  }
  if (!header.has_values && !options.allow_pattern) {
    header.refuse("the file is a pattern with no values; only --analyse-only can use it");
  }
}

SymmetricMatrix to_symmetric(StoredMatrix& stored, const ReadOptions& options, Workers& workers) {
  if (stored.rows > largest_hollow_order && stored.entry_count < stored.rows) {
    stored.refuse(stored.entry_count, " entries cannot fill the diagonal of ", stored.rows,
                  " rows");
  }
  return Folder(stored, options, workers).fold();
}

}  // namespace cholfact
