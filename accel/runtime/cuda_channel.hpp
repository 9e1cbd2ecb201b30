#pragma once

#include "dense/channel.hpp"
#include "runtime/job_queue.hpp"
#include "runtime/libraries.hpp"
#include "runtime/staging.hpp"

namespace accel {

/// A stream for each of a channel's queues, and the events that order them.
class CudaChannel : public Channel {
 public:
  /// The table is device memory for a batch of jobs, as JobQueue takes it.
  CudaChannel(int buffer_size, Job* table, int batch, const CallerThreads& threads, Tally& tally);

  void upload(Block host, Block device, Shape shape) override;
  void run(const Job& job) override;
  bool offer_to_library(const Job& job) override;
  void publish() override;
  void download(Block device, Block host, Shape shape) override;
  void finish_downloads() override { down_.finish(); }
  void next_turn() override;
  void wait() override;

 private:
  void follow_uploads();

  Staging up_;
  Staging down_;
  Stream stream_ = make_stream();
  JobQueue jobs_;
  Libraries libraries_{stream_.get()};

  Event uploaded_ = make_event();
  Event published_ = make_event();
  /// Where the previous turn began.
  Event jobs_mark_ = make_event();
  Event downloads_mark_ = make_event();
  bool has_new_uploads_ = false;
};

}  // namespace accel
