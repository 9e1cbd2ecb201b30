#pragma once

#include <functional>
#include <vector>

#include "comm/messages.hpp"

namespace cholfact::mpi {

/// Lets a rank that cancels a factorization stop the others, without their having to meet.
class Alarm {
 public:
  /// The communicator must outlive this object. Unless a rank has a listener, it costs nothing.
  Alarm(const Communicator& communicator, bool any_listens);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  /// A listener that calls this rank's, which may be empty. While the alarm is set, it tells the
  /// others if that throws, and throws itself once it is told.
  [[nodiscard]] std::function<void(double)> around(std::function<void(double)> listener);

  void set() { is_set_ = any_listens_; }

  /// Collective. Clears the alarm, and returns whether this rank was stopped by another.
  bool settle();

 private:
  void listen();
  void raise();

  const Communicator& communicator_;
  bool any_listens_;
  bool is_set_ = false;
  bool has_heard_ = false;
  std::vector<MPI_Request> sent_;
};

}  // namespace cholfact::mpi
