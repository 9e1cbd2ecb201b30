#pragma once

#include <array>
#include <vector>

#include "queue/batch.hpp"

namespace accel {

/// As accel_queue: a stream for each lane, and an event after each item. The context's device must
/// be current in every call, and in the destructor.
class Queue {
 public:
  /// The context must outlive this object.
  explicit Queue(Context& context);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  void enqueue(int lane, Batch& batch);
  void enqueue_copy(int lane, const void* from, void* to, Offset bytes);
  void follow(int lane, int other, Offset item);
  [[nodiscard]] Offset poll(int lane);

  [[nodiscard]] Context& context() const { return context_; }

 private:
  struct Lane {
    [[nodiscard]] const Event& end_of(Offset item) const { return ends[item % std::ssize(ends)]; }

    Stream stream;
    /// The items take turns with these.
    std::vector<Event> ends;
    Offset queued = 0;
    Offset ended = 0;
  };

  /// Marks the end of the item that was just put on the lane's stream.
  static void close_item(Lane& lane);

  Context& context_;
  std::array<Lane, ACCEL_LANE_COUNT> lanes_;
};

}  // namespace accel
