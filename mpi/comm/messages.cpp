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
  bytes_sent_ += std::ssize(bytes);
  split(bytes, [&](const std::byte* data, int length, MPI_Request* request) {
    MPI_Isend(data, length, MPI_BYTE, peer, static_cast<int>(tag), communicator_, request);
  });
}

void Messages::receive_bytes(std::span<std::byte> bytes, int peer, Tag tag) {
  split(bytes, [&](std::byte* data, int length, MPI_Request* request) {
    MPI_Irecv(data, length, MPI_BYTE, peer, static_cast<int>(tag), communicator_, request);
  });
}

bool Messages::test() {
  int done = 0;
  if (!requests_.empty()) {
    MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
  }
  if (done != 0) requests_.clear();
  return requests_.empty();
}

void Messages::wait() {
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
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

}  // namespace cholfact::mpi
