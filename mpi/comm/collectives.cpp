#include "comm/collectives.hpp"

#include <numeric>
#include <optional>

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

Bytes scatter(const Communicator& communicator, std::vector<Bytes> all) {
  std::vector<Count> sizes;
  communicator.together([&] {
    for (const Bytes& item : all) sizes.push_back(std::ssize(item));
  });
  Count size = 0;
  MPI_Scatter(sizes.data(), 1, MPI_INT64_T, &size, 1, MPI_INT64_T, 0, communicator.handle());

  Bytes own;
  std::optional<Messages> messages;
  communicator.together([&] {
    own.resize(size);
    messages.emplace(communicator,
                     Traffic{std::ssize(all) + 1, std::reduce(sizes.begin(), sizes.end(), size)});
  });
  messages->receive(own.data(), size, 0, Tag::setup);
  for (int peer = 0; peer < std::ssize(all); ++peer) {
    messages->send(all[peer].data(), sizes[peer], peer, Tag::setup);
  }
  messages->wait();
  return own;
}

void exchange(const Communicator& communicator, std::span<const std::byte> sent,
              std::span<const Count> sizes, const Processes::Room& room) {
  std::vector<Count> arriving;
  communicator.together([&] { arriving.resize(communicator.size()); });
  MPI_Alltoall(sizes.data(), 1, MPI_INT64_T, arriving.data(), 1, MPI_INT64_T,
               communicator.handle());

  std::span<std::byte> received;
  std::optional<Messages> messages;
  communicator.together([&] {
    received = room(std::reduce(arriving.begin(), arriving.end()));
    messages.emplace(communicator, Traffic{2 * Count{communicator.size()},
                                           std::ssize(sent) + std::ssize(received)});
  });
  for (int peer = 0; peer < communicator.size(); ++peer) {
    messages->receive(received.data(), arriving[peer], peer, Tag::setup);
    messages->send(sent.data(), sizes[peer], peer, Tag::setup);
    received = received.subspan(arriving[peer]);
    sent = sent.subspan(sizes[peer]);
  }
  messages->wait();
}

}  // namespace cholfact::mpi
