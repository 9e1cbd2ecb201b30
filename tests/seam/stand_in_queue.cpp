// The stand-in's routines of queue.h. An item runs as late as it may: when it is polled for, or
// when one that follows it is. So a missing order spoils a result.

#include <array>
#include <cstring>
#include <deque>
#include <utility>

#include "interface/operations.hpp"
#include "seam/plain_operations.hpp"
#include "seam/stand_in_handles.hpp"

struct accel_batch {
  std::vector<accel_operation> operations;
  bool has_run = false;
};

struct accel_queue {
  struct Item {
    const accel_batch* batch = nullptr;
    const void* from = nullptr;
    void* to = nullptr;
    std::int64_t bytes = 0;
    /// For each lane, the items that must have ended first.
    std::array<std::int64_t, ACCEL_LANE_COUNT> after{};
  };

  struct Lane {
    std::deque<Item> waiting;
    std::array<std::int64_t, ACCEL_LANE_COUNT> after{};
    std::int64_t ended = 0;
    int polls = 0;
  };

  void add(accel_lane number, Item item) {
    Lane& lane = lanes[accel::read_lane(number)];
    item.after = lane.after;
    lane.waiting.push_back(item);
  }

  /// Runs the lane's next item or, if that must wait, one that it waits for.
  void step(Lane* lane) {
    for (int other = 0; other < ACCEL_LANE_COUNT; ++other) {
      if (lanes[other].ended >= lane->waiting.front().after[other]) continue;
      lane = &lanes[other];
      other = -1;
    }
    const Item item = lane->waiting.front();
    lane->waiting.pop_front();
    ++lane->ended;
    if (item.batch == nullptr) return void(std::memcpy(item.to, item.from, item.bytes));
    for (const accel_operation& op : item.batch->operations) stand_in::perform(op);
  }

  accel_context* context = nullptr;
  std::array<Lane, ACCEL_LANE_COUNT> lanes{};
};

namespace {

using accel::require;
using stand_in::controls;
using stand_in::counted;
using stand_in::never_declining;
using stand_in::reach;

template <class... Pointers>
void reach_on_device(Pointers&... arrays) {
  require(((arrays == nullptr || !reach(arrays)) && ...), "an array is not on the device");
}

template <class Object>
void release(Object* object) {
  if (object == nullptr || accel::is_forked()) return;
  --controls().open_handles;
  delete object;
}

}  // namespace

accel_status accel_make_batch(accel_context* /*context*/, const accel_operation* operations,
                              int64_t count, accel_batch** batch) {
  *batch = nullptr;
  return counted([&] {
    accel_batch made{accel::read_operations(operations, count)};
    for (accel_operation& op : made.operations) {
      reach_on_device(op.tops);
      for (accel_operand* x : {&op.a, &op.b, &op.c}) reach_on_device(x->data, x->rows, x->columns);
    }
    *batch = new accel_batch(std::move(made));
    ++controls().open_handles;
  });
}

void accel_release_batch(accel_batch* batch) {
  release(batch);
}

accel_status accel_make_queue(accel_context* context, accel_queue** queue) {
  *queue = nullptr;
  return counted([&] {
    *queue = new accel_queue{context};
    ++controls().open_handles;
  });
}

void accel_release_queue(accel_queue* queue) {
  release(queue);
}

accel_status accel_enqueue(accel_queue* queue, accel_lane lane, accel_batch* batch) {
  return never_declining([&] {
    queue->add(lane, {.batch = batch});
    const bool replays = std::exchange(batch->has_run, true) && batch->operations.size() > 1;
    if (replays && queue->context->options.graph_batch != 0) ++queue->context->tally.graph_launches;
  });
}

accel_status accel_enqueue_copy(accel_queue* queue, accel_lane lane, const void* from, void* to,
                                int64_t bytes) {
  return never_declining([&] {
    require(bytes > 0 && from != nullptr && to != nullptr, "a copy is empty, or an array is null");
    if (reach(from)) queue->context->tally.bytes_to_device += bytes;
    if (reach(to)) queue->context->tally.bytes_from_device += bytes;
    queue->add(lane, {.from = from, .to = to, .bytes = bytes});
  });
}

accel_status accel_follow(accel_queue* queue, accel_lane lane, accel_lane other, int64_t item) {
  return never_declining([&] {
    const accel_queue::Lane& leader = queue->lanes[accel::read_lane(other)];
    require(item >= 0 && item < leader.ended + std::ssize(leader.waiting),
            "the lane has not been given that item");
    std::int64_t& after = queue->lanes[accel::read_lane(lane)].after[other];
    after = std::max(after, item + 1);
  });
}

accel_status accel_poll(accel_queue* queue, accel_lane lane, int64_t* ended) {
  accel_queue::Lane& own = queue->lanes.at(lane);
  *ended = own.ended;
  // The bulk lane is the slowest, so that the others run far ahead of it.
  if (own.waiting.empty() || ++own.polls % (lane == ACCEL_BULK ? 16 : 2) != 0) return ACCEL_OK;
  return never_declining([&] {
    queue->step(&own);
    *ended = own.ended;
  });
}
