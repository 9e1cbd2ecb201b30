#include <numeric>
#include <optional>

#include "comm/communicator.hpp"
#include "comm/messages.hpp"

namespace cholfact::mpi {
namespace {

/// Enough for rank 0 to exchange a message with every rank, itself included.
Traffic with_every_rank(const Communicator& communicator, std::size_t all, std::size_t own) {
  return {communicator.size() + 1, static_cast<Count>(all + own)};
}

}  // namespace

void Communicator::gather_bytes(std::span<const std::byte> own, const Room& room) const {
  const std::vector<std::size_t> sizes = all_gather(own.size());
  std::span<std::byte> all;
  std::optional<Messages> messages;
  together([&] {
    if (leads()) all = room(std::reduce(sizes.begin(), sizes.end()));
    messages.emplace(*this, with_every_rank(*this, all.size(), own.size()));
  });
  messages->send(own.data(), std::ssize(own), 0, Tag::setup);
  for (int peer = 0; leads() && peer < size(); all = all.subspan(sizes[peer++])) {
    messages->receive(all.data(), static_cast<Count>(sizes[peer]), peer, Tag::setup);
  }
  messages->wait();
}

void Communicator::scatter_bytes(std::span<const std::byte> all, std::span<std::byte> own) const {
  const std::vector<std::size_t> sizes = all_gather(own.size());
  std::optional<Messages> messages;
  together([&] { messages.emplace(*this, with_every_rank(*this, all.size(), own.size())); });
  messages->receive(own.data(), std::ssize(own), 0, Tag::setup);
  for (int peer = 0; leads() && peer < size(); all = all.subspan(sizes[peer++])) {
    messages->send(all.data(), static_cast<Count>(sizes[peer]), peer, Tag::setup);
  }
  messages->wait();
}

void Communicator::broadcast_bytes(std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const auto length = static_cast<int>(std::min(longest_message_, std::ssize(bytes)));
    MPI_Bcast(bytes.data(), length, MPI_BYTE, 0, handle_);
    bytes = bytes.subspan(length);
  }
}

}  // namespace cholfact::mpi
