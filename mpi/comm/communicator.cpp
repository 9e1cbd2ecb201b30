#include "comm/communicator.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <new>
#include <thread>

#include "support/text.hpp"

namespace cholfact::mpi {
namespace {

/// MPI spins while it waits, and ranks wait long for one that reads or orders. Naps of a small part
/// of the time already waited leave the cores to that rank, and add little to any wait.
void wait_quietly(MPI_Request& request) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;) {
    const Clock::duration nap = (Clock::now() - start) / 128;
    if (nap > 50us) std::this_thread::sleep_for(std::min<Clock::duration>(nap, 5ms));
  }
}

void require_running() {
  if (is_running()) return;
  fail(ErrorKind::other, "MPI is not running: call MPI_Init_thread first, and MPI_Finalize last");
}

MPI_Comm duplicate(MPI_Comm callers) {
  require_running();
  int joins_two_groups = 0;
  if (callers != MPI_COMM_NULL) MPI_Comm_test_inter(callers, &joins_two_groups);
  if (callers == MPI_COMM_NULL || joins_two_groups != 0) {
    fail(ErrorKind::bad_input, "the communicator is null or an intercommunicator");
  }
  MPI_Comm own = MPI_COMM_NULL;
  if (MPI_Comm_dup(callers, &own) != MPI_SUCCESS) {
    fail(ErrorKind::other, "MPI could not duplicate the communicator");
  }
  return own;
}

/// An error in a form that takes no memory to make or to send.
struct Failure {
  Failure() = default;

  Failure(const std::exception_ptr& thrown, int rank) {
    const auto say = [&](const char* cause) {
      // Rank 0 does the work that concerns the whole job, so its number would only confuse.
      std::snprintf(message.data(), message.size(), rank == 0 ? "%s" : "%s (on rank %d)", cause,
                    rank);
    };
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      kind = error.kind();
      row = error.row();
      say(error.what());
    } catch (const std::bad_alloc&) {
      kind = ErrorKind::resource;
      say("not enough memory");
    } catch (const std::exception& error) {
      say(error.what());
    } catch (...) {
      say("an exception of an unknown type");
    }
  }

  ErrorKind kind = ErrorKind::other;
  Index row = none;
  /// Has room for the longest path and a sentence.
  std::array<char, 5000> message{};
};

}  // namespace

Communicator::Communicator(MPI_Comm callers, Count longest_message)
    : Communicator(Adopt{}, duplicate(callers), longest_message) {}

Communicator::Communicator(Adopt /*tag*/, MPI_Comm handle, Count longest_message)
    : handle_(handle), longest_message_(longest_message) {
  // After a fault of MPI itself the ranks cannot agree on anything, and only ending them all avoids
  // a hang. That is also why no status is checked.
  MPI_Comm_set_errhandler(handle_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(handle_, &rank_);
  MPI_Comm_size(handle_, &size_);
}

Communicator::Communicator(Communicator&& other) noexcept
    : handle_(std::exchange(other.handle_, MPI_COMM_NULL)),
      longest_message_(other.longest_message_),
      rank_(other.rank_),
      size_(other.size_) {}

Communicator::~Communicator() {
  if (handle_ != MPI_COMM_NULL && is_running()) MPI_Comm_free(&handle_);
}

Communicator Communicator::node() const {
  MPI_Comm shared = MPI_COMM_NULL;
  MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &shared);
  return {Adopt{}, shared, longest_message_};
}

void Communicator::reduce(void* items, int count, MPI_Datatype type, MPI_Op operation) const {
  require_running();
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, items, count, type, operation, handle_, &request);
  wait_quietly(request);
}

void Communicator::agree(const std::exception_ptr& failure) const {
  int first_failed = failure ? rank_ : size_;
  reduce(&first_failed, 1, MPI_INT, MPI_MIN);
  if (first_failed == size_) return;
  Failure common = first_failed == rank_ ? Failure(failure, rank_) : Failure();
  broadcast(common, first_failed);
  throw Error(common.kind, common.message.data(), common.row);
}

}  // namespace cholfact::mpi
