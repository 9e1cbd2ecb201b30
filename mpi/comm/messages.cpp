#include "comm/messages.hpp"

namespace cholfact::mpi {
namespace {

/// A shorter message is not worth a reply.
constexpr std::size_t least_shortcut_bytes = 16 << 10;

constexpr std::size_t bytes_per_task = 128 << 10;

const std::byte* start_of(const Scalar* memory) {
  return reinterpret_cast<const std::byte*>(memory);
}

}  // namespace

Messages::Messages(const Communicator& communicator, Traffic most, Shortcut shortcut)
    : communicator_(communicator.handle()),
      longest_(communicator.longest_message()),
      shortcut_(shortcut) {
  const Count notes = shortcut.memory != nullptr ? most.messages : 0;
  requests_.reserve(most.messages + most.bytes / longest_ + notes);
  notes_.reserve(notes);
}

bool Messages::takes_shortcut(std::size_t bytes, int peer) const {
  return shortcut_.memory != nullptr && bytes >= least_shortcut_bytes &&
         shortcut_.memory->of(peer) != nullptr;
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
  if (takes_shortcut(bytes.size(), peer)) {
    notes_.push_back({bytes.data() - start_of(shortcut_.memory->own()), {}, peer, 0});
    shortcut_.memory->synchronize();
    MPI_Isend(&notes_.back().offset, 1, MPI_AINT, peer, static_cast<int>(tag), communicator_,
              &requests_.emplace_back());
    MPI_Irecv(nullptr, 0, MPI_BYTE, peer, static_cast<int>(Tag::taken), communicator_,
              &requests_.emplace_back());
    return;
  }
  split(bytes, [&](const std::byte* data, int length, MPI_Request* request) {
    MPI_Isend(data, length, MPI_BYTE, peer, static_cast<int>(tag), communicator_, request);
  });
}

void Messages::receive_bytes(std::span<std::byte> bytes, int peer, Tag tag) {
  if (takes_shortcut(bytes.size(), peer)) {
    notes_.push_back({0, bytes, peer, requests_.size()});
    MPI_Irecv(&notes_.back().offset, 1, MPI_AINT, peer, static_cast<int>(tag), communicator_,
              &requests_.emplace_back());
    return;
  }
  split(bytes, [&](std::byte* data, int length, MPI_Request* request) {
    MPI_Irecv(data, length, MPI_BYTE, peer, static_cast<int>(tag), communicator_, request);
  });
}

void Messages::take(const Note& note) {
  MPI_Wait(&requests_[note.request], MPI_STATUS_IGNORE);
  shortcut_.memory->synchronize();
  const std::byte* const source = start_of(shortcut_.memory->of(note.peer)) + note.offset;
  const std::size_t size = note.destination.size();
  const auto tasks = static_cast<Index>(divide_up(size, bytes_per_task));
  shortcut_.team.for_each(tasks, [&](Index task, int /*worker*/) {
    const std::size_t first = task * bytes_per_task;
    std::copy_n(source + first, std::min(bytes_per_task, size - first), &note.destination[first]);
  });
  MPI_Isend(nullptr, 0, MPI_BYTE, note.peer, static_cast<int>(Tag::taken), communicator_,
            &requests_.emplace_back());
}

bool Messages::test() {
  int done = 1;
  if (!requests_.empty()) {
    MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
  }
  if (done != 0 && notes_.empty()) requests_.clear();
  return done != 0;
}

void Messages::wait() {
  for (const Note& note : notes_) {
    if (!note.destination.empty()) take(note);
  }
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
  notes_.clear();
}

}  // namespace cholfact::mpi
