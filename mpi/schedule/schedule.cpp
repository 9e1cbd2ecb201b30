#include "schedule/schedule.hpp"

namespace cholfact::mpi {

Count Schedule::bytes_sent() const {
  Count scalars = 0;
  for (const Task& task : tasks) scalars += task.lane == Lane::outgoing ? task.message.size : 0;
  return scalars * scalar_bytes;
}

Count Schedule::bytes() const {
  Count sum = bytes_of(tasks);
  for (const Task& task : tasks) sum += bytes_of(task.operations, task.after, task.releases);
  return sum;
}

}  // namespace cholfact::mpi
