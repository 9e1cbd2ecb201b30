#include "schedule/builder.hpp"

#include <algorithm>

namespace cholfact::mpi {
namespace {

Count take(Count size, Count& used, Count& most) {
  const Count offset = std::exchange(used, used + round_up(size, Count{sliver}));
  most = std::max(most, used);
  return offset;
}

/// Calls visit(part) for the parts of a stretch, of which none is longer than this.
template <class Visit>
void for_each_part(Run stretch, Count length, const Visit& visit) {
  for (Count first = 0; first < stretch.length; first += length) {
    visit(Run{stretch.begin + first, std::min(length, stretch.length - first)});
  }
}

}  // namespace

MessageSizes MessageSizes::for_blocks(Index block_size, Count longest_bytes) {
  const Count side = std::clamp(block_size, 128, 512);
  const Count message = std::clamp<Count>(longest_bytes / scalar_bytes, 1, 1 << 18);
  return {std::min(8 * side * side, 8 * message), message};
}

Count ScheduleBuilder::take_wire(Count size) {
  return packing() * take(divide_up(size, packing()), wire_used_, schedule_.totals.wire_size);
}

Count ScheduleBuilder::take_operands(Count size) {
  return packing() *
         take(divide_up(size, packing()), operands_used_, schedule_.totals.operand_size);
}

Index ScheduleBuilder::add(Task task) {
  const Index number = mark();
  Tasks& after = task.after;
  after = std::move(after) + barrier_;
  if (!task.is_message()) {
    std::erase_if(after, [&](Index earlier) { return lanes_[earlier] == task.lane; });
    latest_[static_cast<int>(task.lane)] = {number};
  }
  lanes_.push_back(task.lane);

  ScheduleTotals& totals = schedule_.totals;
  if (task.lane == Lane::outgoing) totals.bytes_sent += task.message.size * scalar_bytes;
  const Count releases = task.is_message() ? bytes_of(after) : 0;
  totals.bytes += Count{sizeof task} + bytes_of(task.operations, after) + releases;
  if (keeps_ == Keeps::totals_only) return number;

  std::ranges::sort(after);
  after.erase(std::ranges::unique(after).begin(), after.end());
  if (task.is_message()) {
    for (const Index earlier : after) schedule_.tasks[earlier].releases.push_back(number);
  }
  schedule_.tasks.push_back(std::move(task));
  return number;
}

Tasks ScheduleBuilder::compute(Lane lane, Operations operations, const Tasks& after, double flops) {
  return {add({.lane = lane, .operations = std::move(operations), .flops = flops, .after = after})};
}

Tasks ScheduleBuilder::add_messages(Lane lane, int peer, Run stretch, const Tasks& after) {
  Tasks tasks;
  for_each_part(stretch, sizes_.message, [&](Run part) {
    const Message message{peer, message_counts_[{lane, peer}]++, part.begin, part.length};
    tasks.push_back(add({.lane = lane, .message = message, .after = after}));
  });
  return tasks;
}

Tasks ScheduleBuilder::send(int peer, Run stretch, const Tasks& after) {
  return add_messages(Lane::outgoing, peer, in_scalars(stretch), after);
}

Tasks ScheduleBuilder::receive(int peer, Run stretch, const Tasks& after) {
  return add_messages(Lane::incoming, peer, in_scalars(stretch), after);
}

Tasks ScheduleBuilder::broadcast(std::vector<int> ranks, Run stretch, const Tasks& after,
                                 Path path) {
  stretch = in_scalars(stretch);
  const Count count = std::ssize(ranks);
  const Count fan = path == Path::quickest && stretch.length <= sizes_.message ? 2 : 1;
  Tasks arrivals;
  for_each_part(stretch, sizes_.message, [&](Run part) {
    const Count own = std::ranges::find(ranks, rank_) - ranks.begin();
    const Tasks is_here =
        own == 0 ? after : add_messages(Lane::incoming, ranks[(own - 1) / fan], part, after);
    for (Count child = fan * own + 1; child <= fan * (own + 1) && child < count; ++child) {
      add_messages(Lane::outgoing, ranks[child], part, is_here);
    }
    if (own > 0) arrivals.push_back(is_here.front());
    if (path == Path::quickest) std::reverse(ranks.begin() + 1, ranks.end());
  });
  return ranks.front() == rank_ ? after : arrivals;
}

Tasks ScheduleBuilder::messages_since(Index mark) const {
  Tasks tasks;
  for (Index t = mark; t < std::ssize(lanes_); ++t) {
    if (copies_messages(lanes_[t])) tasks.push_back(t);
  }
  return tasks;
}

void ScheduleBuilder::barrier() {
  const Index first = barrier_.empty() ? 0 : barrier_.front() + 1;
  if (first < mark())
    barrier_ = compute(Lane::urgent, {}, messages_since(first) + latest(Lane::bulk));
  wire_used_ = operands_used_ = 0;
}

}  // namespace cholfact::mpi
