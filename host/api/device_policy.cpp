#include "api/device_policy.hpp"

#include <cmath>
#include <utility>

#include "analysis/symbolic/amalgamation.hpp"
#include "gpu/connection.hpp"
#include "gpu/library.hpp"
#include "gpu/resident_plan.hpp"
#include "support/float_environment.hpp"
#include "support/text.hpp"

namespace cholfact {
namespace {

/// Below this, the CPU has finished long before a GPU has started.
constexpr double least_flops = 5e9;

/// A wave with one tiled front in it takes the GPU up to 100 microseconds; a core does about this
/// much in that time.
constexpr double least_flops_per_wave = 4e6;

/// A turn on the GPU costs about a millisecond, in which a core does this much.
constexpr double least_flops_per_turn = 2e7;

/// A core factors a mesh at about three quarters of this, as a card does of its nominal rate.
constexpr double flop_rate_of_core = 4e10;

/// A watchdog allows a launch two seconds at the least.
constexpr double longest_watched_seconds = 1;

/// Whether a matrix of this size will use a GPU, and takes long enough to analyse for that to be
/// worth knowing early. A mesh with so many entries has the flops; a chain or a diagonal has not.
bool size_calls_for_gpu(Index n, Count entries, Accel accel) {
  if (accel == Accel::on) return entries >= 1 << 17;
  return accel == Accel::automatic && entries >= 1 << 21 && entries > 2 * Count{n};
}

/// Does the work with a connection to the first GPU. Returns false if either is declined.
template <class Work>
bool try_gpu(const Work& work) {
  try {
    Connection connection({});
    work(connection);
    return true;
  } catch (const Declined&) {
    return false;
  }
}

}  // namespace

std::future<void> start_gpu(Index n, Count entries, const Options& options) {
  if (!is_accel_linked() || !size_calls_for_gpu(n, entries, options.accel)) return {};
  // A plan opens the device and loads the kernels, and both outlast it. A failure here is dropped,
  // since it will happen again where it matters.
  return std::async([] {
    const FloatEnvironment environment;
    const Count no_entries = 0;
    accel_tree empty{};
    empty.size = sizeof empty;
    empty.entry_start = &no_entries;
    try_gpu([&](Connection& connection) { plan_tree(connection, empty); });
  });
}

std::string reason_against_gpu(double flops, const Options& options) {
  if (!is_accel_linked()) {
    const char* const reason = "libaccel is not linked";
    require_gpu_is_optional(options, reason);
    return reason;
  }
  if (options.accel == Accel::off) return "it is turned off";
  if (options.accel == Accel::on || flops >= least_flops) return {};
  return "the problem is too small to gain from it";
}

std::string reason_against_gpu(double flops, const std::vector<Supernode>& fronts,
                               const Options& options) {
  std::string reason = reason_against_gpu(flops, options);
  if (reason.empty() && options.accel != Accel::on && options.accel_mode != AccelMode::offload &&
      flops < least_flops_per_wave * level_count(depths_of(fronts))) {
    reason = "the elimination tree is too deep and thin to gain from it";
  }
  return reason;
}

bool gains_from_gpu_memory(const std::vector<Supernode>& fronts, const Options& options) {
  if (!is_accel_linked() || options.accel != Accel::automatic ||
      options.accel_mode == AccelMode::offload ||
      reason_against_gpu(total_flops(fronts), fronts, options).empty()) {
    return false;
  }
  double cost = 0;
  for (const Supernode& front : fronts) cost += front.cost();
  // Starting and ending a factorization takes about as long as two waves.
  return cost >= least_flops_per_wave * (level_count(depths_of(fronts)) + 2);
}

std::string reason_against_card(const accel_counters& card, int threads, const Options& options) {
  // An earlier libaccel does not tell the rate.
  if (options.accel == Accel::on || card.nominal_flop_rate == 0 ||
      card.nominal_flop_rate >= threads * flop_rate_of_core) {
    return {};
  }
  return text("its ", std::round(card.nominal_flop_rate / 1e9),
              " Gflop/s in double precision are less than ", threads, " threads give");
}

bool may_trip_watchdog(const accel_counters& card, const std::vector<Supernode>& fronts) {
  if (card.has_watchdog == 0) return false;
  const std::vector<Index> depths = depths_of(fronts);
  std::vector<double> waves(level_count(depths));
  for (std::size_t f = 0; f < fronts.size(); ++f) waves[depths[f]] += fronts[f].flops();
  return std::ranges::any_of(waves, [&](double flops) {
    return flops > longest_watched_seconds * card.nominal_flop_rate;
  });
}

// Small blocks balance ranks best, and a CPU groups their updates anyway. But each step of a front
// costs a GPU some launches, and a solve two waits for another GPU.
Index block_size_for(const Options& options, int ranks, bool are_on_gpus) {
  if (options.block_size > 0) return options.block_size;
  if (ranks == 1 || options.accel_mode == AccelMode::offload) return 128;
  return !are_on_gpus ? 64 : ranks <= 4 ? 1024 : 512;
}

double least_streamed_flops(const Options& options) {
  return options.accel == Accel::on ? 0 : least_flops_per_turn;
}

void require_gpu_is_optional(const Options& options, const std::string& reason) {
  if (options.accel == Accel::on) fail(ErrorKind::resource, "a GPU was required, but ", reason);
}

const std::optional<accel_counters>& GpuForecast::card() {
  if (std::exchange(has_looked_, true)) return card_;
  try_gpu([&](Connection& connection) { card_ = connection.counters(); });
  if (card_ && !reason_against_card(*card_, thread_count(options_.threads), options_).empty()) {
    card_.reset();
  }
  return card_;
}

bool GpuForecast::is_used(double flops) {
  return is_accel_linked() && reason_against_gpu(flops / processes_, options_).empty() && card();
}

bool GpuForecast::may_be_resident(double flops) const {
  return is_accel_linked() && options_.accel_mode != AccelMode::offload &&
         reason_against_gpu(flops / processes_, options_).empty();
}

bool GpuForecast::confirm(double flops, const std::vector<Supernode>& supernodes) {
  if (!reason_against_gpu(flops / processes_, supernodes, options_).empty()) return false;
  const std::optional<accel_counters>& found = card();
  return is_confirmed_ = found && !may_trip_watchdog(*found, supernodes);
}

Processor GpuForecast::processor() {
  const auto group = [this](const Elimination& elimination, Workers& workers) {
    const auto flops = static_cast<double>(elimination.flops);
    if (may_be_resident(flops)) {
      SupernodePartition for_gpu = find_supernodes(elimination, gpu_costs, workers);
      if (confirm(flops, for_gpu.supernodes)) return for_gpu;
    }
    return supernodes_for_cpu(elimination, workers);
  };
  return {group, [this](double flops) { return is_used(flops); }};
}

Analysis analyse_for_device(const SymmetricMatrix& a, const Options& options, AnalysisRun& run) {
  GpuForecast forecast(options, a.n, std::ssize(a.rows));
  Analysis analysis = analyse_pattern(a, options, run, forecast.processor());
  analysis.suits_gpu = forecast.is_confirmed();
  analysis.statistics.block_size = block_size_for(options);
  return analysis;
}

Analysis rebuild_for_device(const SymmetricMatrix& a, const Options& options, AnalysisRun& run,
                            const Rebuild& rebuild) {
  [[maybe_unused]] const std::future<void> starting = start_gpu(a.n, std::ssize(a.rows), options);
  run.begin(AnalysisStep::fronts);
  Analysis analysis = rebuild(pattern_of(a), run.workers());
  analysis.statistics.block_size = block_size_for(options);
  return analysis;
}

}  // namespace cholfact
