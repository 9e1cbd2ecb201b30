#include "comm/alarm.hpp"

#include "support/text.hpp"

namespace cholfact::mpi {
namespace {

constexpr int alarm_tag = static_cast<int>(Tag::alarm);

}  // namespace

Alarm::Alarm(const Communicator& communicator, bool any_listens)
    : communicator_(communicator), any_listens_(any_listens) {
  if (any_listens) sent_.reserve(communicator.size());
}

std::function<void(double)> Alarm::around(std::function<void(double)> listener) {
  if (!any_listens_) return nullptr;
  return [this, listener = std::move(listener)](double share) {
    if (is_set_) listen();
    try {
      if (listener) listener(share);
    } catch (...) {
      if (is_set_ && sent_.empty()) raise();
      throw;
    }
  };
}

void Alarm::listen() {
  int has_message = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, alarm_tag, communicator_.handle(), &has_message, MPI_STATUS_IGNORE);
  if (has_message == 0) return;
  has_heard_ = true;
  fail(ErrorKind::cancelled, "another rank cancelled the factorization");
}

/// Every rank is told, this one too, so that all have as many messages to clear.
void Alarm::raise() {
  for (int peer = 0; peer < communicator_.size(); ++peer) {
    MPI_Isend(nullptr, 0, MPI_BYTE, peer, alarm_tag, communicator_.handle(), &sent_.emplace_back());
  }
}

bool Alarm::settle() {
  if (!std::exchange(is_set_, false)) return false;
  int raisers = sent_.empty() ? 0 : 1;
  communicator_.reduce(&raisers, 1, MPI_INT, MPI_SUM);
  for (; raisers > 0; --raisers) {
    MPI_Recv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, alarm_tag, communicator_.handle(),
             MPI_STATUS_IGNORE);
  }
  MPI_Waitall(static_cast<int>(sent_.size()), sent_.data(), MPI_STATUSES_IGNORE);
  sent_.clear();
  return std::exchange(has_heard_, false);
}

}  // namespace cholfact::mpi
