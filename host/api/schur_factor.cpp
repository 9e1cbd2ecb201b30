#include "api/schur_factor.hpp"

#include "support/checks.hpp"

namespace cholfact {

SchurFactor::SchurFactor(const AssemblyTree& whole, FallbackFactor& interior)
    : whole_(whole), interior_(interior) {
  const Index first = interior.tree().n();
  for (const Index child : whole.forest.children(whole.front_count() - 1)) root_ = child;
  for (Index j = first; j < whole.n(); ++j) {
    for (Count p = whole.entry_start[j]; p < whole.entry_start[j + 1]; ++p)
      entries_.push_back({whole.entry_positions[p], j - first, whole.entry_sources[p]});
  }
  values_.resize(entries_.size());
  if (interior.resident() == nullptr) return;
  gpu_ = interior.placement().gpu;
  try {
    on_gpu_.emplace(gpu_->connection, *interior.resident(), root_, entries_);
  } catch (const Declined&) {
    gpu_.reset();
  }
}

Pivots SchurFactor::factor(const Values& values, Meter& meter) {
  if (interior_.resident() == nullptr) {
    on_gpu_.reset();
    gpu_.reset();
  }
  Values own = values;
  Pivoting pivoting;
  if (values.pivoting != nullptr) {
    guides_.resize(interior_.tree().n());
    for (Index j = 0; j < interior_.tree().n(); ++j)
      guides_[j] = values.pivoting->guides[whole_.permutation[j]];
    own.pivoting = &(pivoting = {values.pivoting->rule, guides_, {}});
  }
  Pivots pivots = interior_.factor(own, meter);
  for (PivotPlace* place : {&pivots.first_bad, &pivots.smallest}) {
    if (place->row != none) *place = pivot_place(whole_, place->column);
  }
  if (on_gpu_) {
    on_gpu_->form(values);
  } else {
    std::ranges::transform(entries_, values_.begin(),
                           [&](KeptEntry entry) { return values.entries[entry.source]; });
    shift_ = values.shift;
  }
  return pivots;
}

void SchurFactor::solve(System system, ConstVectors b, Vectors x) {
  check_right_hand_sides(view_of(b));
  const Buffer storage(Count{b.rows} * b.columns, "the vectors of a solve");
  const View y{storage.data(), b.rows, b.columns, b.rows};
  permute(Move::gather, whole_.permutation, view_of(b), y, interior_.threads());
  interior_.begin_solve(b.columns);
  interior_.sweep(system == System::condense ? Direction::forward : Direction::backward, y);
  permute(Move::scatter, whole_.permutation, y, view_of(x), interior_.threads());
  check_solutions(view_of(x));
}

void SchurFactor::copy_diagonal(Scalar* diagonal) {
  std::vector<Scalar> by_column(whole_.n());
  interior_.copy_diagonal(by_column.data());
  for (Index j = 0; j < whole_.n(); ++j) diagonal[whole_.permutation[j]] = by_column[j];
}

void SchurFactor::form_on_host(View s) const {
  constexpr Index columns_per_task = 32;
  Workers workers(interior_.threads());
  const Range all{0, s.columns};
  const Index first = interior_.tree().n();
  const std::span rows = root_ != none ? whole_.rows_of(root_) : std::span<const Index>();
  workers.for_each_piece(all, columns_per_task, [&](Range some) {
    clear(s.block({some.begin, s.rows}, some));
    const Range columns = find_within(rows, {first + some.begin, first + some.end});
    for (Index j = columns.begin; j < columns.end; ++j) {
      const Scalar* const update = interior_.update_of(root_).column(j);
      for (Index i = j; i < std::ssize(rows); ++i) s(rows[i] - first, rows[j] - first) = update[i];
    }
  });
  for (std::size_t k = 0; k < entries_.size(); ++k)
    s(entries_[k].row, entries_[k].column) += values_[k];
  for (Index j = 0; j < s.columns; ++j) s(j, j) += shift_;
  dense::mirror(s, workers);
}

void SchurFactor::copy_complement(Vectors s) const {
  if (on_gpu_) return on_gpu_->copy_to(s);
  const HostVectors host({nullptr, s.rows, s.columns, s.rows}, s);
  form_on_host(host.x);
  host.deliver();
}

}  // namespace cholfact
