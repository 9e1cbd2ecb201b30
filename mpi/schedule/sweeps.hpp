#pragma once

#include "schedule/builder.hpp"

// Substitution through a cooperative front, a block of pivots at a time, on the rank's vectors.
//
// The owner of the diagonal block gathers partial sums, solves, and sends the result on. Only the
// products that the next few steps wait for are urgent, so all ranks of the grid work at once.
namespace cholfact::mpi {

/// The share's rows hold this rank's part of their sums, before and after. The solution for a pivot
/// stays with the owner of its diagonal entry.
void schedule_forward_sweep(ScheduleBuilder& builder, const Share& share, const ShareLayout& layout,
                            const Matrix& vectors);

/// The rows below the pivots hold their solution, and the pivots' rows receive theirs.
void schedule_backward_sweep(ScheduleBuilder& builder, const Share& share,
                             const ShareLayout& layout, const Matrix& vectors);

/// What comes before the backward sweep of a signed factor.
void schedule_signs(ScheduleBuilder& builder, const Share& share, const ShareLayout& layout,
                    const Matrix& vectors);

}  // namespace cholfact::mpi
