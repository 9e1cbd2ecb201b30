#pragma once

#include <array>
#include <vector>

#include "accel/accel.h"
#include "cholfact/solver.hpp"
#include "symbolic/assembly_tree.hpp"

namespace cholfact {

/// Collects what libaccel says of a resident tree's latest factorization and solve, and sets each
/// time beside the work that the tree asks for.
class Profile {
 public:
  /// The tree must outlive this object.
  explicit Profile(const AssemblyTree& tree);

  /// An accel_note_time whose listener is a Profile.
  static void note(void* listener, accel_work work, std::int32_t wave, double seconds);

  void begin_factorization();
  /// With ranks, a solve is two sweeps, and only the forward one begins it.
  void begin_solve(Index columns);

  /// The counters give the device's rates.
  [[nodiscard]] std::vector<ProfileEntry> entries(const accel_counters& device) const;

 private:
  using Times = std::array<double, ACCEL_SWEEPING + 1>;

  const AssemblyTree& tree_;
  std::vector<Times> waves_;
  Times others_{};
  bool has_factorization_ = false;
  Index columns_ = 0;
};

}  // namespace cholfact
