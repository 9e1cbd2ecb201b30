#pragma once

#include <array>
#include <vector>

#include "fronts/local_front.hpp"

namespace cholfact::mpi {

/// Keeps a rank's share of a front on the GPU while it is factored: U-caching. The share then
/// crosses the link once each way: each panel comes down as it is finished, and the update matrix
/// at the end. In between, only the operands of each step go up.
class FlaggedShare {
 public:
  /// With a null device it does nothing. `flags` is empty, with room for one to a strip, so that
  /// nothing is allocated here.
  FlaggedShare(const LocalFront& front, DenseDevice* device, std::vector<DenseDevice::Flag>& flags);

  /// Flags a step's operands, and returns those to use. `columns` are the panel's, if this rank has
  /// it.
  PanelExchange::Operands begin_step(Range columns, PanelExchange::Operands operands);
  void end_step(Range columns);

  /// Leaves all of the share in host memory.
  void finish();

 private:
  const LocalFront& front_;
  DenseDevice* device_;
  std::vector<DenseDevice::Flag>& strip_flags_;
  std::array<DenseDevice::Flag, 2> operand_flags_;
};

}  // namespace cholfact::mpi
