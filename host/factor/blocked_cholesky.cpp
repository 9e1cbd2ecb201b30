#include "factor/blocked_cholesky.hpp"

namespace cholfact {

void factor_in_blocks(BlockedFront& front, Pace pace) {
  using enum BlockedFront::Urgency;
  const Index count = front.step_count();
  const Index ahead = pace.looks_ahead ? pace.group : 0;
  const auto group_of = [&](Index k) { return Range{0, count}.piece(k / pace.group, pace.group); };
  const auto update = [&](Range steps, Range panels, BlockedFront::Urgency urgency) {
    if (steps.size() > 0 && panels.size() > 0) front.update(steps, panels, urgency);
  };

  for (Index k = 0; k < count; ++k) {
    front.factor_diagonal(k);
    front.solve_panel(k);
    if (const Index next = k + 1; next < count) {
      // What the next panel still lacks. Only the last of it waits for this step.
      const Index first = std::max(group_of(next).begin - ahead, 0);
      update({first, k}, {next, next + 1}, next_panel);
      update({std::max(first, k), next}, {next, next + 1}, next_panel);
    }
    if (const Range group = group_of(k); k + 1 == group.end) {
      // The panels that the look-ahead reaches next come first.
      const Index near = std::min(group.end + ahead, count);
      const Index far = std::min(near + ahead, count);
      update(group, {near, far}, can_wait);
      update(group, {far, count + 1}, can_wait);
    }
  }
}

}  // namespace cholfact
