#include "cpu/rates.hpp"

#include <algorithm>

#include "cpu/kernels.hpp"
#include "support/buffer.hpp"
#include "support/stopwatch.hpp"

namespace cholfact {
namespace {

/// The shortest of three runs of task(index), for an index on each thread.
template <class Task>
double best_seconds(const ThreadTeam& team, const Task& task) {
  const auto run = [&] {
    return seconds_of(
        [&] { team.for_each(team.size(), [&](Index t, int /*worker*/) { task(t); }); });
  };
  return std::min({run(), run(), run()});
}

}  // namespace

MeasuredRates::MeasuredRates(const ThreadTeam& team) {
  constexpr Index order = block_side;
  constexpr int rounds = 20;
  // Together the threads' parts outgrow the caches.
  const Count part = std::max((Count{1} << 25) / team.size(), Count{3} * order * order);
  const Buffer memory(part * team.size(), "measuring the processor's rates");
  const auto own = [&](Index thread) { return memory.data() + thread * part; };
  const auto square = [&](Index thread, Count number) {
    return Block{own(thread) + number * order * order, order, {0, order}, sliver * order};
  };
  team.for_each(team.size(),
                [&](Index t, int /*worker*/) { std::fill_n(own(t), part, Scalar{1}); });
  const double pass = best_seconds(
      team, [&](Index t) { std::for_each_n(own(t), part, [](Scalar& value) { value += 1; }); });
  const double product = best_seconds(team, [&](Index t) {
    for (int round = 0; round < rounds; ++round) {
      best_kernels().subtract_outer(square(t, 0), square(t, 1), square(t, 2), Shape::full,
                                    dense::Output::keep, own(t));
    }
  });
  flops = team.size() * 2.0 * rounds * order * order * order / product;
  bytes = static_cast<double>(2 * part * team.size() * scalar_bytes) / pass;
}

}  // namespace cholfact
