#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "accel/accel.h"
#include "analysis/symbolic/assembly_tree.hpp"
#include "cholfact/solver.hpp"
#include "support/mutex.hpp"

namespace cholfact {

/// The most that a processor does in a second.
struct Rates {
  double flops = 0;
  double bytes = 0;
};

/// Collects the times of a tree's latest factorization and solve, on a GPU or on the CPU, and sets
/// each beside the work that the tree asks for. Any thread may call it.
class Profile {
 public:
  /// The tree must outlive this object.
  explicit Profile(const AssemblyTree& tree);

  void begin_factorization();
  void begin_solve(Index columns);

  /// Adds to the time of the front's level, or with `none` to that of no level.
  void charge(accel_work work, Index front, double seconds);

  /// The same for a wave of a GPU, as an accel_note_time hears of it.
  void charge_wave(accel_work work, std::int32_t wave, double seconds);

  [[nodiscard]] std::vector<ProfileEntry> entries(Rates rates) const;

 private:
  using Times = std::array<double, ACCEL_SWEEPING + 1>;

  const AssemblyTree& tree_;
  std::vector<Index> depths_;
  mutable Mutex mutex_;
  std::vector<Times> levels_;
  Times others_{};
  bool has_factorization_ = false;
  Index columns_ = 0;
};

}  // namespace cholfact
