#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "comm/communicator.hpp"

namespace cholfact::mpi {

/// Between two ranks, the messages of one tag arrive in the order in which they were sent. Those of
/// schedules have the tags from `first_scheduled` on.
enum class Tag { setup, route, alarm, first_scheduled };

/// A bound on the messages that are under way at one time.
struct Traffic {
  Count messages = 0;
  Count bytes = 0;

  /// Raises this bound to cover another.
  void cover(Traffic other) {
    messages = std::max(messages, other.messages);
    bytes = std::max(bytes, other.bytes);
  }
};

/// Non-blocking messages that are waited for together. Their memory must stay until then. Empty
/// messages are left out, and long ones are split.
class Messages {
 public:
  /// Within the bound, no later call allocates or throws.
  Messages(const Communicator& communicator, Traffic most);

  template <class Item>
  void send(const Item* items, Count count, int peer, Tag tag) {
    send_bytes(std::as_bytes(std::span(items, count)), peer, tag);
  }

  template <class Item>
  void receive(Item* items, Count count, int peer, Tag tag) {
    receive_bytes(std::as_writable_bytes(std::span(items, count)), peer, tag);
  }

  /// Lets MPI make progress.
  void test();
  void wait();

 private:
  void send_bytes(std::span<const std::byte> bytes, int peer, Tag tag);
  void receive_bytes(std::span<std::byte> bytes, int peer, Tag tag);

  /// Calls start(data, length, request) for each part.
  template <class Byte, class Start>
  void split(std::span<Byte> bytes, const Start& start);

  MPI_Comm communicator_;
  Count longest_;
  std::vector<MPI_Request> requests_;
};

}  // namespace cholfact::mpi
