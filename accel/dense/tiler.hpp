#pragma once

#include <array>

#include "dense/channel.hpp"

namespace accel {

/// A matrix in host memory, and its copy on the device if it has one.
struct Operand {
  Block host;
  Block device;

  [[nodiscard]] bool on_device() const { return device.data != nullptr; }
  [[nodiscard]] Operand part(Span i, Span j) const {
    return {host.part(i, j), on_device() ? device.part(i, j) : Block{}};
  }
};

/// Cuts the dense routines into jobs. An operand that has a copy on the device is used and changed
/// there. Any other passes through a pair of slots piece by piece, so that one piece travels while
/// the device works on another, and is back on the host when the routine returns.
class Tiler {
 public:
  /// The scalars that it needs for pieces with this edge, which is a multiple of a tile's.
  static constexpr Offset memory_for(int edge) { return Offset{2} * role_count * edge * edge; }

  Tiler(Channel& channel, Scalar* slots, int edge)
      : channel_(channel), slots_(slots), edge_(edge) {}

  /// A library's bits depend on how its work is cut, so the caller says when that is the same on
  /// every run.
  void allow_libraries(bool allowed) { may_use_libraries_ = allowed; }

  /// Factors the lower triangle.
  void factor(const Operand& a);

  /// t = t l^-T.
  void solve(const Operand& l, const Operand& t);

  /// c -= a b^T.
  void multiply(const Operand& a, const Operand& b, const Operand& c, Shape shape, bool overwrite);

 private:
  enum Role { left, right, result, role_count };

  /// The operand's copy, or the role's next slot. A role is used at most once in a turn.
  Block place(const Operand& piece, Role role);
  /// The same, with the piece's entries in it.
  Block bring(const Operand& piece, Role role, Shape shape);
  void send_back(Block placed, const Operand& piece, Shape shape);

  void factor_on_device(Block a);
  void solve_on_device(Block l, Block t);
  /// Runs a job whose operands all stay on the device, in a library if one takes it.
  void run_whole(const Job& job);

  Channel& channel_;
  Scalar* slots_;
  int edge_;
  bool may_use_libraries_ = false;
  std::array<bool, role_count> uses_second_slot_{};
};

}  // namespace accel
