#pragma once

#include "schedule/builder.hpp"

namespace cholfact::mpi {

/// What factors a share. It decides how updates are grouped and their operands laid out, and has no
/// bearing on the messages.
enum class Arithmetic : std::uint8_t { simd, offloaded, device };

/// One step's messages arrive while those of the two before are still in use, so they take turns
/// with this many stretches of the wire. The same goes for the operands of groups of steps.
constexpr Index steps_under_way = 3;

/// Factors an assembled share. In each step, the owner of the diagonal block factors it and sends
/// it down its grid column, whose ranks solve their rows of the panel and send those along their
/// grid rows. Every rank then passes down its grid column the rows that match that column's
/// columns.
void schedule_panel_steps(ScheduleBuilder& builder, const Share& share, const ShareLayout& layout,
                          Index number, Arithmetic arithmetic, bool is_signed);

}  // namespace cholfact::mpi
