#pragma once

#include <memory>
#include <vector>

#include "gpu/arguments.hpp"
#include "stopwatch.hpp"
#include "support/buffer.hpp"
#include "support/text.hpp"

// What the studies of the dense routines have in common.
namespace cholfact::bench {

inline void must(accel_status status) {
  if (status == ACCEL_OK) return;
  fail(status == ACCEL_DECLINED ? ErrorKind::resource : ErrorKind::other, accel_message());
}

using Context = std::unique_ptr<accel_context, decltype(&accel_finalize)>;

/// A context that declines nothing. The team, unless it is null, helps with its copies.
inline Context open_context(Count memory, ThreadTeam* team, int graph_batch = -1,
                            bool own_kernels_only = false) {
  accel_options options{};
  options.size = sizeof options;
  options.abi_version = ACCEL_ABI_VERSION;
  options.graph_batch = graph_batch;
  options.dense_memory = memory;
  options.cutoff = 1;
  options.own_kernels_only = own_kernels_only ? 1 : 0;
  options.pool = team;
  if (team != nullptr) options.run_tasks = run_on_team;
  accel_context* opened = nullptr;
  must(accel_init(&options, &opened));
  Context context(opened, accel_finalize);
  must(accel_reserve(opened));
  return context;
}

inline accel_counters counters_of(const Context& context) {
  accel_counters counters{};
  counters.size = sizeof counters;
  must(accel_statistics(context.get(), &counters));
  return counters;
}

/// Ones on the diagonal and small entries elsewhere, which repeated solves and updates keep in
/// range.
struct Matrix {
  Matrix(Index rows, Index columns)
      : storage(Count{rows} * columns, "a matrix"), whole{storage.data(), rows, columns, rows} {
    for (Index j = 0; j < columns; ++j) {
      for (Index i = 0; i < rows; ++i) view()(i, j) = i == j ? 1 : 1e-7 * (1 + (i + 3 * j) % 11);
    }
  }

  [[nodiscard]] View view() const { return {whole.data, whole.rows, whole.columns, whole.stride}; }

  /// Waits for the calls that write this flagged output, by asking for one entry of it.
  void await(const Context& context) const {
    const accel_matrix corner{whole.data, 1, 1, whole.stride};
    must(accel_flush(context.get(), &corner, 0));
  }

  Buffer storage;
  accel_matrix whole;
};

/// The median of the runs after the first: at least three, and as many as fit a twentieth of a
/// second.
template <class Work>
double typical_seconds(const Work& work) {
  work();
  std::vector<double> samples;
  double total = 0;
  while (samples.size() < 3 || total < 0.05) total += samples.emplace_back(cli::seconds_of(work));
  return cli::median(samples);
}

}  // namespace cholfact::bench
