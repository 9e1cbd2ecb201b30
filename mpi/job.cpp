#include "job.hpp"

#include <algorithm>
#include <array>

#include "gathered_factor.hpp"
#include "gpu/gpu_memory.hpp"
#include "job_statistics.hpp"
#include "node.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact::mpi {

Job::Job(const Communicator& communicator, const Communicator& node, RankAnalysis analysis,
         const Options& options)
    : communicator_(communicator),
      node_(node),
      rows_(std::move(analysis.rows)),
      dictated_(std::move(analysis.dictated)),
      statistics_(std::move(analysis.statistics)) {
  const bool any_listens = communicator.largest(options.on_progress ? 1 : 0) > 0;
  communicator.together([&] {
    statistics_.threads = fair_threads(node);
    if (options.threads > 0) statistics_.threads = options.threads;
    Options own = options;
    own.block_size = statistics_.block_size;
    factor_.emplace(communicator, std::move(analysis.part), statistics_.threads, own, any_listens);
  });
  communicator.together([&] { share_gpus(node, factor_->subforest(), options.accel_memory); });
  communicator.together([&] { factor_->share_memory(node); });

  load_ = factor_->load();
  load_.predicted_bytes = std::max(load_.predicted_bytes, statistics_.predicted_bytes);
  statistics_.predicted_bytes = communicator.largest(load_.predicted_bytes);
  refresh_accel_statistics();
}

void Job::factorize(const Values& values) {
  logdet_.reset();
  std::optional<HostValues> host;
  Scalar largest_shift = values.shift;
  communicator_.reduce(&largest_shift, 1, MPI_DOUBLE, MPI_MAX);
  communicator_.together([&] {
    check_values(values, rows_.start.back());
    if (values.shift < largest_shift) fail(ErrorKind::bad_input, "the ranks differ in their shift");
    host.emplace(values);
  });
  if (!has_memory_) {
    communicator_.together([&] { require_node_memory(node_, factor_->unreserved_bytes()); });
  }
  const RankFactor::Outcome outcome = factor_->factor(host->get());
  has_memory_ = true;
  if (statistics_.accel.used) refresh_accel_statistics();
  if (outcome.failed_row != none) explain_failure(host->get().entries, outcome.failed_row);
  communicator_.together([&] { factor_->subforest().meter().finish(); });
  logdet_ = outcome.logdet;
}

/// A NaN or an infinity in A always spoils a pivot, so the values are searched only then. Those
/// that are read are those that travel.
void Job::explain_failure(std::span<const Scalar> values, Index failed_row) const {
  communicator_.together([&] {
    Count bad = std::ssize(values);
    for (const Leg& leg : factor_->part().values.out) {
      for (const Run run : leg.runs) {
        const Count found = find_non_finite(values.subspan(run.begin, run.length));
        if (found >= 0) bad = std::min(bad, run.begin + found);
      }
    }
    if (bad == std::ssize(values)) return;
    const auto start = std::upper_bound(rows_.start.begin(), rows_.start.end(), bad) - 1;
    fail(ErrorKind::bad_input, "stored entry ", bad - *start + 1, " of ", rows_.line, " ",
         rows_.first + (start - rows_.start.begin()) + 1, " is NaN or infinite");
  });
  fail_at_pivot(failed_row);
}

void Job::check_pattern(std::span<const Count> starts, std::span<const Index> indices) {
  communicator_.together([&] { rows_.print.check(starts, indices, rows_.line, rows_.first); });
}

Index Job::solve(System system, ConstVectors b, Vectors x) {
  if (!logdet_) fail_without_factor();
  std::array largest{own_rows() > 0 ? b.columns : 0, static_cast<Index>(system)};
  communicator_.reduce(largest.data(), largest.size(), MPI_INT32_T, MPI_MAX);
  const Index columns = largest[0];
  std::optional<HostVectors> host;
  communicator_.together([&] {
    check_system(system, b, x, own_rows());
    if (system != System{largest[1]})
      fail(ErrorKind::bad_input, "the ranks differ in their system");
    if (own_rows() == 0) {
      b = x = {nullptr, 0, columns};
    } else if (b.columns != columns) {
      fail(ErrorKind::bad_input, "b has ", b.columns, " columns here and ", columns,
           " on another rank");
    }
    check_right_hand_sides(host.emplace(b, x).b, rows_.first);
  });
  factor_->solve(system, host->b, host->x);
  if (statistics_.accel.used) refresh_accel_statistics();
  communicator_.together([&] {
    host->deliver();
    check_solutions(host->x, rows_.first);
  });
  return columns;
}

Index Job::solve(std::span<const Scalar> b, std::span<Scalar> x) {
  if (!logdet_) fail_without_factor();
  Index columns = 0;
  communicator_.together([&] { columns = count_columns(b, x, own_rows()); });
  return solve(System::a, {b.data(), own_rows(), columns}, {x.data(), own_rows(), columns});
}

TriangularMatrix Job::l() {
  if (!logdet_) fail_without_factor();
  return gather_factor(communicator_, *factor_, dictated_, statistics_.nnz_l);
}

Permutation Job::permutation() {
  Permutation order = gather_permutation(communicator_, factor_->part());
  std::ranges::copy(dictated_, order.begin());
  return order;
}

std::vector<Scalar> Job::pivots() {
  if (!logdet_) fail_without_factor();
  std::vector<Scalar> pivots;
  communicator_.together([&] { pivots.resize(own_rows()); });
  factor_->copy_diagonal(pivots.data());
  for (Scalar& pivot : pivots) pivot *= pivot;
  return pivots;
}

double Job::logdet() const {
  if (!logdet_) fail_without_factor();
  return *logdet_;
}

Statistics Job::statistics() {
  Statistics result = statistics_;
  result.profile = factor_->subforest().profile();
  return result;
}

void Job::refresh_accel_statistics() {
  statistics_.accel = combine(communicator_, factor_->subforest(), load_.flops);
}

}  // namespace cholfact::mpi
