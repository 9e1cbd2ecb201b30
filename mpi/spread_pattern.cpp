#include "spread_pattern.hpp"

#include <algorithm>

#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact::mpi {
namespace {

Traffic traffic_of_product(const RankPart& part) {
  Traffic traffic = part.vectors.traffic();
  traffic.cover(part.halo.traffic());
  return traffic;
}

/// It works in the places of the rank's vector, as a solve does.
class SpreadOperator final : public PatternOperator {
 public:
  SpreadOperator(const Communicator& communicator, const RankPart& part, Index rows, Scalar shift,
                 int threads)
      : PatternOperator(communicator, rows, part.value_count, shift, threads),
        part_(part),
        values_(part.value_count, "this rank's values of A"),
        x_(part.vector_rows),
        sums_(part.vector_rows),
        mover_(communicator, traffic_of_product(part), sizeof(DoubleDouble) / sizeof(Scalar)),
        communicator_(communicator) {}

  void keep(std::span<const Scalar> given) override {
    std::optional<Mover> mover;
    communicator_.together([&] { mover.emplace(communicator_, part_.values.traffic(), 1); });
    mover->forth(part_.values, {given.data()}, {values()}, 1);
  }

 private:
  [[nodiscard]] Scalar* values() const { return values_.data(); }

  void sum_rows(Term term, const Scalar* x, std::span<DoubleDouble> sums) override {
    if (term.kind != Term::Kind::diagonal) {
      mover_.forth(part_.vectors, {x}, {x_.data()}, 1);
      mover_.forth(part_.halo, {x}, {x_.data()}, 1);
    }
    add_terms(term, x_.data(), sums_, [&](Range slots, const auto& visit) {
      part_.subforest.tree.for_each_entry_near(
          slots, [&](Index i, Index j, Count source) { visit(i, j, values()[source]); });
      for (const Share& share : part_.shares) {
        if (share.row_slot(0) >= slots.end ||
            share.column_slot(share.pivot_columns()) <= slots.begin)
          continue;
        share.for_each_entry([&](Index i, Index j, Count source) {
          const bool is_diagonal = share.rows[i] == share.columns[j];
          visit(static_cast<Index>(share.row_slot(i)),
                static_cast<Index>(is_diagonal ? share.row_slot(i) : share.column_slot(j)),
                values()[source]);
        });
      }
    });
    mover_.back<DoubleDouble>(part_.vectors, {sums_.data()}, {sums.data()}, 1);
    mover_.back<DoubleDouble>(part_.halo, {sums_.data()}, {sums.data()}, 1, Arrival::adds);
  }

  const RankPart& part_;
  Buffer values_;
  std::vector<Scalar> x_;
  std::vector<DoubleDouble> sums_;
  Mover mover_;
  const Communicator& communicator_;
};

}  // namespace

Permutation SpreadPattern::gather_permutation() const {
  const RankPart& part = analysis_.part;
  std::vector<RowAndColumn> pivots;
  communicator_.together([&] {
    for (Index j = 0; j < part.subforest.tree.n(); ++j) {
      pivots.push_back({part.subforest.rows_of_a[j], part.subforest.global_columns[j]});
    }
    for (const Share& share : part.shares) {
      for (Index j = 0; j < share.pivot_columns(); ++j) {
        if (share.grid.row_of(share.columns[j]) != share.place.row) continue;
        pivots.push_back({share.rows_of_a[j], share.columns[j]});
      }
    }
  });
  pivots = communicator_.gather(std::move(pivots));
  Permutation permutation;
  communicator_.together([&] { permutation.resize(pivots.size()); });
  for (const auto [row, column] : pivots) permutation[column] = row;
  return permutation;
}

std::vector<RowAndColumn> SpreadPattern::entries() const {
  std::vector<RowAndColumn> entries;
  const Subforest& subforest = analysis_.part.subforest;
  subforest.tree.for_each_entry([&](Index i, Index j, Count /*source*/) {
    entries.push_back({subforest.global(i), subforest.global(j)});
  });
  for (const Share& share : analysis_.part.shares) {
    share.for_each_entry([&](Index i, Index j, Count /*source*/) {
      entries.push_back({share.rows[i], share.columns[j]});
    });
  }
  return entries;
}

/// The values that are read are those that travel.
void SpreadPattern::check_finite(std::span<const Scalar> values) const {
  Count bad = std::ssize(values);
  for (const Transfer& transfer : analysis_.part.values.out) {
    for (const Run run : transfer.runs) {
      const Count found = find_non_finite(values.subspan(run.begin, run.length));
      if (found >= 0) bad = std::min(bad, run.begin + found);
    }
  }
  if (bad == std::ssize(values)) return;
  const auto start = std::ranges::upper_bound(analysis_.starts, bad) - 1;
  fail(ErrorKind::bad_input, "stored entry ", numbered(bad - *start), " of ", analysis_.own.line,
       " ", numbered(analysis_.own.rows.begin + (start - analysis_.starts.begin())),
       " is NaN or infinite");
}

std::unique_ptr<PatternOperator> SpreadPattern::with(const Values& values, int threads) const {
  const RankPart& part = analysis_.part;
  std::unique_ptr<SpreadOperator> matrix;
  communicator_.together([&] {
    matrix = std::make_unique<SpreadOperator>(communicator_, part, analysis_.own.rows.size(),
                                              values.shift, threads);
  });
  matrix->keep(values.entries);
  return matrix;
}

}  // namespace cholfact::mpi
