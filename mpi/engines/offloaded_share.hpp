#pragma once

#include <vector>

#include "engines/host_operations.hpp"
#include "factor/dense_device.hpp"

namespace cholfact::mpi {

/// Gives the steps of a share in host memory to a GPU's dense routines, one share after another.
/// The threads do what it declines. With U-caching the share crosses the link once each way: each
/// panel comes down as it is finished, and the update matrix at the end. In between, only the
/// operands of each step go up.
class OffloadedShare {
 public:
  /// The device must outlive this object. No later call allocates.
  OffloadedShare(DenseDevice& device, const RankLayout& layout);

  /// The entries that the GPU holds while it has a whole share.
  static Count flagged_size(const Share& share, const ShareLayout& layout);

  void perform(const HostWork& work, const FactorDiagonal& op);
  void perform(const HostWork& work, const FactorSigned& op);
  void perform(const HostWork& work, const SolvePanel& op);
  void perform(const HostWork& work, const Update& op);
  void perform(const HostWork& work, const FinishOffloading& op);

  /// Call before the host writes these operands.
  void forget(const HostWork& work, const Matrix& operands);
  /// Unflags everything. Results that have not come down are lost.
  void abandon();

 private:
  /// Flags the strips, unless this is the share that it has.
  void begin(const HostWork& work, Index share);
  /// Flags an update's operand, unless it is flagged.
  void flag(DenseOperand view);

  DenseDevice& device_;
  Index share_ = none;
  std::vector<DenseDevice::Flag> strips_;
  std::vector<DenseDevice::Flag> operands_;
};

}  // namespace cholfact::mpi
