#include "comm/messages.hpp"

namespace cholfact::mpi {

Messages::Messages(const Communicator& communicator, Traffic most)
    : communicator_(communicator.handle()), longest_(communicator.longest_message()) {
  requests_.reserve(most.messages + most.bytes / longest_);
}

template <class Byte, class Start>
void Messages::split(std::span<Byte> bytes, const Start& start) {
  for (Count first = 0; first < std::ssize(bytes); first += longest_) {
    const auto length = static_cast<int>(std::min(longest_, std::ssize(bytes) - first));
    start(bytes.data() + first, length, &requests_.emplace_back());
  }
}

void Messages::send_bytes(std::span<const std::byte> bytes, int peer, Tag tag) {
  split(bytes, [&](const std::byte* data, int length, MPI_Request* request) {
    MPI_Isend(data, length, MPI_BYTE, peer, static_cast<int>(tag), communicator_, request);
  });
}

void Messages::receive_bytes(std::span<std::byte> bytes, int peer, Tag tag) {
  split(bytes, [&](std::byte* data, int length, MPI_Request* request) {
    MPI_Irecv(data, length, MPI_BYTE, peer, static_cast<int>(tag), communicator_, request);
  });
}

void Messages::test() {
  int done = 0;
  MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
}

void Messages::wait() {
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
}

}  // namespace cholfact::mpi
