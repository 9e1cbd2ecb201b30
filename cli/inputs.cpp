#include "inputs.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "cholfact/cholfact.hpp"
#include "launcher.hpp"

namespace cholfact::cli {
namespace {

/// Ranks choose their GPUs later, and a header is believed only if the file is long enough for it.
bool may_start_gpu(const Arguments& arguments, Index n, Count entries) {
  std::error_code unknown;
  const auto bytes = static_cast<Count>(std::filesystem::file_size(arguments.matrix, unknown));
  return (arguments.no_mpi || launched_rank() < 0) && arguments.plan_ranks == 0 && !unknown &&
         bytes >= std::max<Count>(n, entries);
}

}  // namespace

Count Inputs::bytes() const {
  const Count vectors = 2 * Count{std::max(b.columns, 1)} + 4;
  return std::ssize(a.rows) * Count{sizeof(Index) + sizeof(Scalar)} +
         a.n * (Count{sizeof(Count)} + vectors * Count{sizeof(Scalar)});
}

Inputs read_inputs(const Arguments& arguments, Console& console, std::future<void>& gpu_starting) {
  const auto on_size = [&](Index n, Count entries) {
    if (may_start_gpu(arguments, n, entries))
      gpu_starting = start_gpu(n, entries, arguments.solver);
  };
  const ReadOptions reading{.allow_pattern = arguments.analyse_only,
                            .mirror = arguments.mirror,
                            .warn = [&](const std::string& text) { console.warn(text); },
                            .threads = arguments.solver.threads,
                            .on_size = on_size};
  Inputs inputs{read_matrix(arguments.matrix, reading), {}, arguments.solver};
  if (!arguments.rhs.empty()) {
    inputs.b = read_vectors(arguments.rhs, inputs.a.n, reading.threads, reading.warn);
    inputs.options.right_hand_sides = std::max(inputs.b.columns, 1);
  }
  if (!arguments.permutation.empty()) {
    inputs.options.ordering = Ordering::given;
    inputs.options.permutation = read_permutation(arguments.permutation, inputs.a.n);
  }
  if (console.shows_progress()) {
    inputs.options.on_progress = [&console](double share) { console.advance(share); };
    inputs.options.on_analysis_progress = inputs.options.on_progress;
  }
  return inputs;
}

DenseMatrix default_right_hand_side(const SymmetricMatrix& a, bool is_singular, int threads) {
  DenseMatrix x{a.n, 1, std::vector<Scalar>(a.n, 1)};
  for (Index i = 0; i < a.n && is_singular; ++i) x.values[i] = std::sin(i + 1);
  DenseMatrix b = multiply(a, x, threads);
  const auto overflow = std::ranges::find_if(b.values, [](Scalar sum) { return std::isinf(sum); });
  if (overflow == b.values.end()) return b;
  throw Error(ErrorKind::bad_input, "the sum of row " +
                                        std::to_string(overflow - b.values.begin() + 1) +
                                        " overflows, so b cannot be A * ones; give --rhs");
}

}  // namespace cholfact::cli
