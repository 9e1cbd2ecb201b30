#pragma once

#include <numeric>
#include <optional>

#include "comm/messages.hpp"

// Between rank 0 and the others, for arrays of any length.
namespace cholfact::mpi {

/// Collective. Returns every rank's items, one rank's after another, on rank 0.
template <class Item>
std::vector<Item> gather(const Communicator& communicator, std::span<const Item> own) {
  const std::vector<Count> counts = communicator.all_gather(Count{std::ssize(own)});
  std::vector<Item> all;
  std::optional<Messages> messages;
  communicator.together([&] {
    if (communicator.rank() == 0) all.resize(std::reduce(counts.begin(), counts.end()));
    messages.emplace(communicator,
                     Traffic{communicator.size() + 1, bytes_of(all) + Count(own.size_bytes())});
  });
  messages->send(own.data(), std::ssize(own), 0, Tag::setup);
  Item* next = all.data();
  for (int peer = 0; communicator.rank() == 0 && peer < communicator.size(); ++peer) {
    messages->receive(next, counts[peer], peer, Tag::setup);
    next += counts[peer];
  }
  messages->wait();
  return all;
}

using Bytes = std::vector<std::byte>;

/// Collective. Rank 0 has an item for each rank, and the others have none. Returns this rank's.
Bytes scatter(const Communicator& communicator, std::vector<Bytes> all);

}  // namespace cholfact::mpi
