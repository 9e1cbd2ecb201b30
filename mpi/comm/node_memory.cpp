#include "comm/node_memory.hpp"

#include <sys/statvfs.h>

#include <algorithm>
#include <exception>

namespace cholfact::mpi {
namespace {

/// MPI libraries keep windows in /dev/shm, which containers make small. They may hang, or be killed
/// later on, if it is full.
bool has_room_for(Count bytes) {
  struct statvfs space {};
  return statvfs("/dev/shm", &space) == 0 &&
         static_cast<Count>(space.f_bavail * space.f_frsize) / 2 >= bytes;
}

/// A rank that unwinds may be the only one that has thrown, and on its way to MPI_Abort. It waits
/// for the others only this many seconds.
constexpr double patience = 3;

bool all_arrive(MPI_Comm node) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(node, &request);
  const double start = MPI_Wtime();
  int done = 0;
  while (done == 0 && (std::uncaught_exceptions() == 0 || MPI_Wtime() - start < patience)) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
  return done != 0;
}

}  // namespace

NodeMemory::NodeMemory(const Communicator& node, int rank, Count scalars, bool wanted)
    : node_(node.handle()) {
  constexpr Count page = 4096;
  const Count bytes = round_up(scalars * scalar_bytes + 1, page);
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
}

NodeMemory::~NodeMemory() {
  if (!exists() || !is_running() || !all_arrive(node_)) return;
  MPI_Win_unlock_all(window_);
  MPI_Win_free(&window_);
}

const Scalar* NodeMemory::of(int rank) const {
  const auto found = std::find_if(members_.begin(), members_.end(),
                                  [&](const Member& member) { return member.rank == rank; });
  return found == members_.end() ? nullptr : found->memory;
}

}  // namespace cholfact::mpi
