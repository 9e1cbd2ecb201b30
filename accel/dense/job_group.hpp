#pragma once

#include <algorithm>
#include <array>

#include "dense/job.hpp"
#include "dense/region.hpp"

namespace accel {

/// Finds the runs of jobs that may overlap, such as the updates of a front's block columns by one
/// panel.
class JobGroup {
 public:
  /// Returns the next job with `independent` set, or else starts a new group with it.
  Job admit(Job job) {
    const auto writes = [](const Job& writer, const Job& other) {
      return may_overlap(writer.c, other.a) || may_overlap(writer.c, other.b);
    };
    const auto conflicts = [&](const Job& other) {
      return may_overlap(job.c, other.c) || writes(job, other) || writes(other, job);
    };
    job.independent = count_ > 0 && count_ < jobs_.size() &&
                      std::none_of(jobs_.begin(), jobs_.begin() + count_, conflicts);
    if (!job.independent) count_ = 0;
    return jobs_[count_++] = job;
  }

  /// Makes the next job follow whatever is queued before it.
  void close() { count_ = 0; }

 private:
  std::array<Job, 16> jobs_{};
  std::size_t count_ = 0;
};

}  // namespace accel
