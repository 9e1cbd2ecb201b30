#include "comm/node_memory.hpp"

#include <sys/mman.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <limits>
#include <memory>
#include <thread>

namespace cholfact::mpi {
namespace {

constexpr Count page = 4096;

/// MPI libraries keep windows in /dev/shm, which containers make small. They may hang, or be killed
/// later on, if it is full.
bool has_room_for(Count bytes) {
  struct statvfs space {};
  return statvfs("/dev/shm", &space) == 0 &&
         static_cast<Count>(space.f_bavail * space.f_frsize) / 2 >= bytes;
}

/// Counts the ranks that are ready to free the window, which takes all of them. A rank that unwinds
/// may be the only one that has thrown, and the others may be waiting for one that has not. So a
/// rank waits only for a while, and then calls the meeting off for the others too. They all give
/// their pages back, and leave the window to MPI_Finalize.
class Meeting {
 public:
  /// Returns whether all have come.
  bool attend(MPI_Comm node, int ranks) {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 3s;
    for (int seen = ++count_; seen >= 0 && seen < ranks; seen = count_) {
      if (std::chrono::steady_clock::now() > deadline) {
        count_.compare_exchange_strong(seen, called_off);
      }
      // The others may need this rank's part in the program's own messages.
      int ignored = 0;
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, node, &ignored, MPI_STATUS_IGNORE);
      std::this_thread::yield();
    }
    return count_ == ranks;
  }

 private:
  static constexpr int called_off = std::numeric_limits<int>::min();
  static_assert(std::atomic<int>::is_always_lock_free, "processes share it");

  std::atomic<int> count_ = 0;
};

/// It lies at the end of the first rank's memory.
Meeting* meeting_in(Scalar* memory, Count bytes) {
  return reinterpret_cast<Meeting*>(memory + bytes / scalar_bytes - 1);
}

}  // namespace

NodeMemory::NodeMemory(const Communicator& node, int rank, Count scalars, bool wanted)
    : node_(node.handle()) {
  const Count bytes = round_up((scalars + 1) * scalar_bytes, page);
  own_bytes_ = bytes;
  members_ = node.all_gather(Member{rank, wanted, bytes, nullptr});
  Count total = 0;
  for (const Member& member : members_) {
    total += member.bytes;
    wanted = wanted || member.wants;
  }
  if (node.size() == 1 || !wanted || node.largest(has_room_for(total) ? 0 : 1) != 0) return;

  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_get_errhandler(node.handle(), &handler);
  MPI_Comm_set_errhandler(node.handle(), MPI_ERRORS_RETURN);
  MPI_Win window = MPI_WIN_NULL;
  const int status =
      MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, node.handle(), &own_, &window);
  MPI_Comm_set_errhandler(node.handle(), handler);
  MPI_Errhandler_free(&handler);
  if (node.largest(status == MPI_SUCCESS ? 0 : 1) != 0) return;

  window_ = window;
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window_);
  for (int m = 0; m < node.size(); ++m) {
    MPI_Aint size = 0;
    int unit = 0;
    MPI_Win_shared_query(window_, m, &size, &unit, &members_[m].memory);
  }
  if (node.leads()) std::construct_at(meeting_in(own_, bytes));
  synchronize();
  MPI_Barrier(node_);
  synchronize();
}

NodeMemory::~NodeMemory() {
  if (!exists() || !is_running()) return;
  MPI_Win_unlock_all(window_);
  Meeting& meeting = *meeting_in(members_.front().memory, members_.front().bytes);
  if (meeting.attend(node_, static_cast<int>(members_.size()))) {
    MPI_Win_free(&window_);
    return;
  }
  // The whole pages before the meeting's place.
  void* first = own_;
  auto bytes = static_cast<std::size_t>(own_bytes_ - scalar_bytes);
  if (std::align(page, page, first, bytes) != nullptr)
    madvise(first, bytes / page * page, MADV_REMOVE);
}

const Scalar* NodeMemory::of(int rank) const {
  const auto found = std::find_if(members_.begin(), members_.end(),
                                  [&](const Member& member) { return member.rank == rank; });
  return found == members_.end() ? nullptr : found->memory;
}

}  // namespace cholfact::mpi
