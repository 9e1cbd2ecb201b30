#include "job.hpp"

#include <algorithm>

#include "comm/node.hpp"
#include "job_statistics.hpp"
#include "support/checks.hpp"
#include "support/text.hpp"

namespace cholfact::mpi {

Job::Job(const Communicator& communicator, const Communicator& node, RankAnalysis analysis,
         const Options& options)
    : communicator_(communicator),
      node_(node),
      first_row_(analysis.first_row),
      row_start_(std::move(analysis.row_start)),
      statistics_(std::move(analysis.statistics)) {
  communicator.together([&] {
    statistics_.threads = fair_threads(node);
    if (options.threads > 0) statistics_.threads = options.threads;
    Options own = options;
    own.block_size = statistics_.block_size;
    factor_.emplace(communicator, std::move(analysis.part), statistics_.threads, own);
  });
  communicator.together([&] { share_gpus(node, factor_->subforest(), options.accel_memory); });
  communicator.together([&] { factor_->share_memory(node); });

  load_ = factor_->load();
  load_.predicted_bytes = std::max(load_.predicted_bytes, statistics_.predicted_bytes);
  statistics_.predicted_bytes = communicator.largest(load_.predicted_bytes);
  refresh_accel_statistics();
}

void Job::factorize(std::span<const Scalar> values) {
  logdet_.reset();
  communicator_.together([&] { check_value_count(values, row_start_.back()); });
  if (!has_memory_) {
    communicator_.together([&] { require_node_memory(node_, factor_->unreserved_bytes()); });
  }
  const RankFactor::Outcome outcome = factor_->factor(values);
  has_memory_ = true;
  if (statistics_.accel.used) refresh_accel_statistics();
  if (outcome.failed_row != none) explain_failure(values, outcome.failed_row);
  logdet_ = outcome.logdet;
  factor_->subforest().meter().finish();
}

/// A NaN or an infinity in A always spoils a pivot, so the values are searched only then.
void Job::explain_failure(std::span<const Scalar> values, Index failed_row) const {
  communicator_.together([&] {
    const Count bad = find_non_finite(values);
    if (bad < 0) return;
    const auto row = std::upper_bound(row_start_.begin(), row_start_.end(), bad) - 1;
    fail(ErrorKind::bad_input, "stored entry ", bad - *row + 1, " of row ",
         first_row_ + (row - row_start_.begin()) + 1, " is NaN or infinite");
  });
  fail_at_pivot(failed_row);
}

Index Job::check_right_hand_sides(std::span<const Scalar> b, std::span<const Scalar> x) {
  if (!logdet_) fail_without_factor();
  Index own = 0;
  communicator_.together([&] { own = count_columns(b, x, own_rows()); });
  const auto columns = static_cast<Index>(communicator_.largest(own));
  communicator_.together([&] {
    if (own_rows() > 0 && own != columns) {
      fail(ErrorKind::bad_input, "b has ", own, " columns here and ", columns, " on another rank");
    }
    cholfact::check_right_hand_sides({b.data(), own_rows(), columns, own_rows()}, first_row_);
  });
  return columns;
}

void Job::solve(std::span<const Scalar> b, std::span<Scalar> x, Index columns) {
  const View solution{x.data(), own_rows(), columns, own_rows()};
  factor_->solve({b.data(), own_rows(), columns, own_rows()}, solution);
  if (statistics_.accel.used) refresh_accel_statistics();
  communicator_.together([&] { check_solutions(solution, first_row_); });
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
