#include "fronts/flagged_share.hpp"

namespace cholfact::mpi {

FlaggedShare::FlaggedShare(const LocalFront& front, DenseDevice* device,
                           std::vector<DenseDevice::Flag>& flags)
    : front_(front), device_(device), strip_flags_(flags) {
  for (Index s = 0; device_ != nullptr && s < std::ssize(front.layout.strips); ++s) {
    strip_flags_.push_back(
        device_->flag_output(front.view(front.strip(s)), DenseDevice::Part::whole));
  }
}

PanelExchange::Operands FlaggedShare::begin_step(Range columns, PanelExchange::Operands operands) {
  if (device_ == nullptr) return operands;
  PanelOperand& for_rows = operands.for_rows;
  if (columns.size() > 0 && strip_flags_[front_.layout.strip_of[columns.begin]]) {
    // The GPU has these rows, having solved them.
    for_rows.view = front_.view({{for_rows.first, front_.layout.row_count()}, columns});
  } else {
    operand_flags_[0] = device_->flag_input(for_rows.view);
  }
  operand_flags_[1] = device_->flag_input(operands.for_columns.view);
  return operands;
}

void FlaggedShare::end_step(Range columns) {
  if (device_ == nullptr) return;
  // The GPU works on while this rank waits for the next panel.
  device_->submit();
  operand_flags_ = {};
  // The host has all of a strip whose last panel this was.
  if (columns.size() == 0) return;
  const Index s = front_.layout.strip_of[columns.begin];
  if (columns.end == front_.layout.strips[s].columns.end) strip_flags_[s].reset();
}

void FlaggedShare::finish() {
  for (Index s = front_.layout.panel_strips; s < std::ssize(strip_flags_); ++s) {
    if (strip_flags_[s]) device_->flush(front_.view(front_.strip(s)), DenseDevice::Part::whole);
  }
  strip_flags_.clear();
}

}  // namespace cholfact::mpi
