#pragma once

#include <array>

#include "dense/cache.hpp"

namespace accel {

/// How a routine uses one of its operands.
struct Use {
  enum class Access { read, update, overwrite };

  Region region;
  Access access = Access::read;
  /// Whether it is used too often to pass through the device piece by piece, if there is a choice.
  bool reused = false;

  [[nodiscard]] bool writes() const { return access != Access::read; }
};

/// The operands of one call, each bound to a flagged matrix's copy, to a copy for this call alone,
/// or to none.
class Call {
 public:
  /// The cache is null unless it is this workspace's.
  Call(Workspace& workspace, Cache* cache, std::span<const Use> uses);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  [[nodiscard]] Tiler& tiler() const { return workspace_.tiler; }
  [[nodiscard]] const Operand& operator[](int index) const { return bound_[index].operand; }

  /// Says that all work on this operand has been queued, so it may return while the rest runs.
  void complete(int index);

  /// Returns to the host what must not stay on the device.
  void finish();

 private:
  struct Bound {
    Operand operand{};
    bool owns_copy = false;
    bool must_return = false;
    bool published = false;
  };

  void bind_flagged(int index);
  void bind_own_copy(int index);

  Workspace& workspace_;
  Cache* cache_;
  std::span<const Use> uses_;
  std::array<Bound, 3> bound_;
};

}  // namespace accel
