#include "algorithms/null_space.hpp"

#include "algorithms/orthogonal.hpp"
#include "support/memory.hpp"
#include "support/scramble.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// The vectors in one solve.
constexpr Index batch = 16;

/// In a semidefinite matrix, a null vector's force is at most its energy times the scaled norm of
/// A.
constexpr double most_scaled_norm = 1e6;

void add_groups(Range numbers, Index count, std::vector<Range>& groups) {
  const Index length = divide_up(numbers.size(), count);
  for (Index g = 0; g < numbers.piece_count(length); ++g)
    groups.push_back(numbers.piece(g, length));
}

}  // namespace

NullSpace::NullSpace(const FactoredMatrix& matrix, std::span<const Scalar> diagonal,
                     std::span<const Scalar> weights)
    : matrix_(matrix), diagonal_(diagonal), weights_(weights) {
  const Processes& processes = matrix.processes;
  std::vector<double> counts;
  processes.together([&] {
    for (Index i = 0; i < rows(); ++i) {
      if (accel_is_replaced(diagonal[i]) != 0) fixed_.push_back(i);
    }
    counts.resize(processes.size());
    counts[processes.rank()] = static_cast<double>(fixed_.size());
  });
  processes.add_up(counts);
  const auto first =
      static_cast<Index>(std::reduce(counts.begin(), counts.begin() + processes.rank()));
  numbers_ = {first, first + static_cast<Index>(fixed_.size())};
  count_ = static_cast<Index>(std::reduce(counts.begin(), counts.end()));
}

template <class Visit>
void NullSpace::for_each_row(Range numbers, const Visit& visit) const {
  const Range own = overlap(numbers, numbers_);
  for (Index k = own.begin; k < own.end; ++k) visit(fixed_[k - numbers_.begin], k);
}

void NullSpace::find_vectors(std::span<const Range> groups, View z) const {
  clear(z);
  for (Index g = 0; g < z.columns; ++g) {
    for_each_row(groups[g], [&](Index i, Index number) {
      const double way = groups[g].size() == 1 || scramble(number) % 2 == 0 ? 1 : -1;
      z(i, g) = way * diagonal_[i] / std::sqrt(weights_[i]) * diagonal_[i];
    });
  }
  matrix_.factor.solve(System::a, in_host_memory(z), in_host_memory(z));
}

NullSpace::Quotients NullSpace::quotients_of(const Scalar* z, Scalar* scratch) const {
  matrix_.a.residual(nullptr, z, scratch);
  std::array<double, 3> sums{};
  for (Index i = 0; i < rows(); ++i) {
    sums[0] -= z[i] * scratch[i];
    sums[1] += scratch[i] / weights_[i] * scratch[i];
    sums[2] += z[i] * weights_[i] * z[i];
  }
  matrix_.processes.add_up(sums);
  return {sums[0], sums[1], sums[2]};
}

bool NullSpace::lower_guides(Range group, double noise, std::span<Scalar> guides) const {
  bool has_lowered = false;
  for_each_row(group, [&](Index i, Index /*number*/) {
    const Scalar guide = noise * weights_[i] / rule.least;
    if (guide > 0.99 * guides[i]) return;
    guides[i] = guide;
    has_lowered = true;
  });
  return matrix_.processes.any(has_lowered);
}

/// Many rows are tested in groups. One that fails is split, unless its own errors let the guides
/// fall.
bool NullSpace::confirm(double tolerance, std::span<Scalar> guides) {
  const Processes& processes = matrix_.processes;
  std::vector<Range> groups;
  Array<Scalar> storage;
  processes.together([&] {
    add_groups({0, count_}, most_orthogonal, groups);
    storage.resize(Count{rows()} * (std::min(count_, batch) + 1));
  });
  bool are_null = true;
  for (std::size_t done = 0; done < groups.size();) {
    const auto count = static_cast<Index>(std::min<std::size_t>(batch, groups.size() - done));
    const View z{storage.data() + rows(), rows(), count, rows()};
    find_vectors(std::span(groups).subspan(done), z);
    for (Index g = 0; g < count; ++g) {
      const Range group = groups[done++];
      const auto [energy, force, size] = quotients_of(z.column(g), storage.data());
      if (energy < -tolerance * size ||
          force > most_scaled_norm * std::max(energy, tolerance * size)) {
        fail(ErrorKind::not_positive_definite, "the matrix is not positive semidefinite");
      }
      if (energy <= tolerance * size) continue;
      if (lower_guides(group, tolerance * size, guides)) {
        are_null = false;
      } else if (group.size() > 1) {
        processes.together([&] { add_groups(group, batch, groups); });
      }
    }
  }
  if (are_null) accept();
  return are_null;
}

void NullSpace::accept() {
  if (count_ <= most_orthogonal) keep_basis();
}

void NullSpace::keep_basis() {
  const Processes& processes = matrix_.processes;
  std::vector<Range> singles;
  processes.together([&] {
    add_groups({0, count_}, count_, singles);
    kept_.resize(Count{rows()} * count_);
  });
  const View q{kept_.data(), rows(), count_, rows()};
  find_vectors(singles, q);
  for (Index k = 0; k < count_; ++k) {
    for (Index i = 0; i < rows(); ++i) q(i, k) *= std::sqrt(weights_[i]);
    orthogonalize(processes, q.block({0, rows()}, {0, k}), q.column(k));
    normalize(processes, {q.column(k), q.column(k) + rows()});
  }
  kept_count_ = count_;
}

void NullSpace::make_consistent(View vectors) const {
  for (Index j = 0; j < vectors.columns && kept_count_ > 0; ++j) {
    for (Index i = 0; i < rows(); ++i) vectors(i, j) /= std::sqrt(weights_[i]);
    orthogonalize(matrix_.processes, {kept_.data(), rows(), kept_count_, rows()},
                  vectors.column(j));
    for (Index i = 0; i < rows(); ++i) vectors(i, j) *= std::sqrt(weights_[i]);
  }
}

/// Orthogonalizing magnifies the vectors' errors, so each is corrected by a step of refinement.
DenseMatrix NullSpace::basis() const {
  const Processes& processes = matrix_.processes;
  DenseMatrix result{rows(), count_, {}};
  std::vector<Range> singles;
  Array<Scalar> storage;
  processes.together([&] {
    require_memory(Count{rows()} * count_ * scalar_bytes, "a basis of the null space");
    result.values.resize(Count{rows()} * count_);
    add_groups({0, count_}, count_, singles);
    storage.resize(rows());
  });
  const View z{result.values.data(), rows(), count_, rows()};
  find_vectors(singles, z);
  const View r{storage.data(), rows(), 1, rows()};
  for (Index k = 0; k < count_; ++k) {
    const std::span column(z.column(k), rows());
    if (kept_count_ > 0) {
      orthogonalize(processes, z.block({0, rows()}, {0, k}), column.data());
      matrix_.a.residual(nullptr, column.data(), r.data);
      make_consistent(r);
      matrix_.factor.solve(System::a, in_host_memory(r), in_host_memory(r));
      std::ranges::transform(column, storage, column.begin(), std::plus());
      orthogonalize(processes, z.block({0, rows()}, {0, k}), column.data());
    }
    normalize(processes, column);
  }
  return result;
}

}  // namespace cholfact
