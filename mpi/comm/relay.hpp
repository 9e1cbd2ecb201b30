#pragma once

#include <optional>

#include "comm/messages.hpp"
#include "comm/post.hpp"

namespace cholfact::mpi {

/// For work that goes in many short rounds, each of which ends with a few items for other
/// processes. It takes its memory first, so a round cannot fail and needs no agreement.
template <class Item>
class Relay {
 public:
  /// In all rounds together, at most so many items go to a process, and come from one.
  template <class MostTo, class MostFrom>
  Relay(const Post& post, const MostTo& most_to, const MostFrom& most_from)
      : communicator_(post.communicator()),
        out_(post.size()),
        sent_(post.size()),
        heard_(post.size()) {
    Count sending = 0;
    Count arriving = 0;
    for (int process = 0; process < post.size(); ++process) {
      out_[process].reserve(most_to(process));
      sending += most_to(process);
      arriving += most_from(process);
    }
    in_.resize(arriving);
    if (communicator_ == nullptr) return;
    messages_.emplace(*communicator_,
                      Traffic{2 * Count{post.size()}, (sending + arriving) * Count{sizeof(Item)}});
  }

  void send(int process, Item item) { out_[process].push_back(item); }

  /// Collective. Ends a round, and returns what has arrived; or nothing if no process was busy.
  std::optional<std::span<const Item>> pass_on(bool is_busy) {
    constexpr Count idle = -1;
    for (std::size_t p = 0; p < out_.size(); ++p) sent_[p] = is_busy ? std::ssize(out_[p]) : idle;
    if (communicator_ == nullptr) {
      return is_busy ? std::optional(std::span<const Item>()) : std::nullopt;
    }
    MPI_Alltoall(sent_.data(), 1, MPI_INT64_T, heard_.data(), 1, MPI_INT64_T,
                 communicator_->handle());
    if (std::ranges::max(heard_) == idle) return std::nullopt;
    Count arrived = 0;
    for (int peer = 0; peer < communicator_->size(); ++peer) {
      const Count count = std::max<Count>(heard_[peer], 0);
      messages_->receive(in_.data() + arrived, count, peer, Tag::setup);
      messages_->send(out_[peer].data(), std::ssize(out_[peer]), peer, Tag::setup);
      arrived += count;
    }
    messages_->wait();
    for (std::vector<Item>& items : out_) items.clear();
    return std::span(in_).first(arrived);
  }

 private:
  const Communicator* communicator_;
  std::vector<std::vector<Item>> out_;
  Array<Item> in_;
  std::vector<Count> sent_;
  std::vector<Count> heard_;
  std::optional<Messages> messages_;
};

}  // namespace cholfact::mpi
