#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "comm/node_memory.hpp"
#include "support/thread_team.hpp"

namespace cholfact::mpi {

/// Between two ranks, the messages of one tag arrive in the order in which they were sent.
enum class Tag { setup, route, update, diagonal, panel, partial_sum, solution, taken, alarm };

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

/// Within a node, MPI copies a message on one thread, which is too slow to feed a GPU. With a
/// shortcut, a long message only says where its data lies in the sender's NodeMemory. The
/// receiver's threads copy it from there, and a reply frees the sender's memory.
struct Shortcut {
  const NodeMemory* memory = nullptr;
  ThreadTeam team = ThreadTeam();
};

/// Non-blocking messages that are waited for together. Their memory must stay until then. Empty
/// messages are left out, and long ones are split.
class Messages {
 public:
  /// Within the bound, no later call allocates or throws. With a shortcut, all that is sent must
  /// lie in its memory, and a rank must wait for its messages in the order in which they were sent.
  Messages(const Communicator& communicator, Traffic most, Shortcut shortcut = {});

  template <class Item>
  void send(const Item* items, Count count, int peer, Tag tag) {
    send_bytes(std::as_bytes(std::span(items, count)), peer, tag);
  }

  template <class Item>
  void receive(Item* items, Count count, int peer, Tag tag) {
    receive_bytes(std::as_writable_bytes(std::span(items, count)), peer, tag);
  }

  /// Lets MPI make progress, and says whether all have ended. Those that come by the shortcut are
  /// copied only by `wait`.
  bool test();
  void wait();

  /// Returns the bytes sent since the last call.
  Count take_bytes_sent() { return std::exchange(bytes_sent_, 0); }

 private:
  /// A message that takes the shortcut. One that is sent has no destination.
  struct Note {
    MPI_Aint offset = 0;
    std::span<std::byte> destination;
    int peer = 0;
    std::size_t request = 0;
  };

  [[nodiscard]] bool takes_shortcut(std::size_t bytes, int peer) const;
  void take(const Note& note);

  void send_bytes(std::span<const std::byte> bytes, int peer, Tag tag);
  void receive_bytes(std::span<std::byte> bytes, int peer, Tag tag);

  /// Calls start(data, length, request) for each part.
  template <class Byte, class Start>
  void split(std::span<Byte> bytes, const Start& start);

  MPI_Comm communicator_;
  Count longest_;
  Shortcut shortcut_;
  std::vector<MPI_Request> requests_;
  std::vector<Note> notes_;
  Count bytes_sent_ = 0;
};

}  // namespace cholfact::mpi
