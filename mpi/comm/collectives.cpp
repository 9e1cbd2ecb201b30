#include "comm/collectives.hpp"

namespace cholfact::mpi {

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
