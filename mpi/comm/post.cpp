#include "comm/post.hpp"

#include <optional>

#include "comm/messages.hpp"

namespace cholfact::mpi {

void Post::move_bytes(std::span<const std::byte> sent, std::span<const Count> start,
                      Count item_size, std::vector<Count>& arrived,
                      const Processes::Room& room) const {
  together([&] {
    arrived.resize(size() + 1);
    for (int peer = 0; peer < size(); ++peer) arrived[peer + 1] = start[peer + 1] - start[peer];
  });
  if (communicator_ == nullptr) {
    std::ranges::copy(sent.first(start[1] * item_size), room(start[1] * item_size).begin());
    return;
  }
  MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT64_T, &arrived[1], 1, MPI_INT64_T, communicator_->handle());
  std::partial_sum(arrived.begin(), arrived.end(), arrived.begin());

  std::span<std::byte> received;
  std::optional<Messages> messages;
  together([&] {
    received = room(arrived.back() * item_size);
    messages.emplace(*communicator_,
                     Traffic{2 * Count{size()}, std::ssize(sent) + std::ssize(received)});
  });
  for (int peer = 0; peer < size(); ++peer) {
    messages->receive(received.data() + arrived[peer] * item_size,
                      (arrived[peer + 1] - arrived[peer]) * item_size, peer, Tag::setup);
    messages->send(sent.data() + start[peer] * item_size,
                   (start[peer + 1] - start[peer]) * item_size, peer, Tag::setup);
  }
  messages->wait();
}

}  // namespace cholfact::mpi
