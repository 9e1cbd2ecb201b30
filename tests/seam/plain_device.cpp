#include "seam/plain_device.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <functional>

#include "failure.hpp"

namespace stand_in {
namespace {

using accel::Block;
using accel::Job;
using accel::Offset;
using accel::Shape;

/// Enough for every test, however much is asked for.
constexpr Offset most_memory = Offset{48} << 20;

/// Column j of c, in these rows, loses a(:, k) b(j, k) for each k below `depth`.
template <class Real>
void subtract(Block a, Block b, Block c, accel::Span rows, int j, int depth) {
  accel::for_each_piece({0, depth}, accel::tile_size, [&](accel::Span inner) {
    std::array<Real, accel::tile_size> sums{};
    for (int k = inner.begin; k < inner.end; ++k) {
      for (int i = 0; i < rows.size(); ++i)
        sums[i] += *a.at<Real>(rows.begin + i, k) * *b.at<Real>(j, k);
    }
    for (int i = 0; i < rows.size(); ++i) *c.at<Real>(rows.begin + i, j) -= sums[i];
  });
}

template <class Real>
void run_tile(const Job& job, Job::Tile tile) {
  const Block& c = job.c;
  for (int j = tile.columns.begin; j < tile.columns.end; ++j) {
    const accel::Span rows{std::max(tile.rows.begin, job.shape == Shape::lower ? j : 0),
                           tile.rows.end};
    if (job.kind == Job::Kind::product) {
      if (job.overwrite) std::fill(c.at<Real>(rows.begin, j), c.at<Real>(rows.end, j), Real{0});
      subtract<Real>(job.a, job.b, c, rows, j, job.a.columns);
      continue;
    }
    accel::require(c.columns <= accel::tile_size, "a triangle is wider than a tile");
    const bool factors = job.kind == Job::Kind::factor;
    subtract<Real>(c, factors ? c : job.a, c, rows, j, j);
    const Real pivot = factors ? std::sqrt(*c.at<Real>(j, j)) : *job.a.at<Real>(j, j);
    for (int i = rows.begin; i < rows.end; ++i) *c.at<Real>(i, j) /= pivot;
  }
}

Offset bytes_in(Block block, Shape shape) {
  const Offset above = shape == Shape::lower ? Offset{block.columns} * (block.columns - 1) / 2 : 0;
  return block.bytes(Offset{block.rows} * block.columns - above);
}

}  // namespace

class PlainDevice::Channel : public accel::Channel {
 public:
  explicit Channel(PlainDevice& device) : device_(device) { step(); }

  void upload(Block host, Block device, Shape shape) override {
    step();
    if (!host.empty()) copy_columns(host, device, shape, host.all_columns());
    device_.tally_.bytes_to_device += bytes_in(host, shape);
  }

  void run(const Job& job) override {
    step();
    waiting_.push_back({turn_, false, [job] {
                          for (int t = 0; t < job.tile_count(); ++t)
                            (job.c.is_single ? run_tile<float> : run_tile<double>)(job,
                                                                                   job.tile(t));
                        }});
  }

  void publish() override { published_ = std::ssize(waiting_); }

  void download(Block device, Block host, Shape shape) override {
    step();
    waiting_.insert(waiting_.begin() + published_++,
                    {turn_, true, [=] { copy_columns(device, host, shape, host.all_columns()); }});
    device_.tally_.bytes_from_device += bytes_in(host, shape);
  }

  void finish_downloads() override {
    run_through_last([](const Work& work) { return work.is_download; });
  }

  void next_turn() override {
    run_through_last([&](const Work& work) { return work.turn < turn_; });
    ++turn_;
  }

  void wait() override {
    run_through_last([](const Work& /*work*/) { return true; });
  }

 private:
  struct Work {
    Offset turn;
    bool is_download;
    std::function<void()> run;
  };

  template <class Test>
  void run_through_last(const Test& test) {
    auto count = waiting_.rend() - std::find_if(waiting_.rbegin(), waiting_.rend(), test);
    published_ = std::max<Offset>(0, published_ - count);
    for (; count > 0; --count, waiting_.pop_front()) waiting_.front().run();
  }

  void step() {
    if (device_.steps_to_failure < 0) return;
    if (device_.steps_to_failure-- == 0) throw accel::Failure(ACCEL_FAILED, "injected");
  }

  PlainDevice& device_;
  std::deque<Work> waiting_;
  Offset published_ = 0;
  Offset turn_ = 0;
};

void PlainDevice::require_room(Offset bytes) const {
  if (bytes > capacity_ - tally_.device_bytes) {
    throw accel::Failure(ACCEL_DECLINED, "the problem does not fit the GPU",
                         ACCEL_CAUSE_DEVICE_MEMORY);
  }
}

std::span<double> PlainDevice::take_memory(Offset least, Offset most) {
  require_room(least);
  const Offset bytes = std::min({most, most_memory, capacity_ - tally_.device_bytes});
  memory_.assign(bytes / sizeof(double), NAN);
  tally_.device_bytes += accel::bytes_of<double>(std::ssize(memory_));
  return memory_;
}

void PlainDevice::return_memory() {
  tally_.device_bytes -= accel::bytes_of<double>(std::ssize(memory_));
  memory_.clear();
}

std::unique_ptr<accel::Channel> PlainDevice::open_channel(int /*buffer_size*/) {
  return std::make_unique<Channel>(*this);
}

}  // namespace stand_in
