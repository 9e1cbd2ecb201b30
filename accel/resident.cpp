#include "resident.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/callers_memory.hpp"

namespace accel {
namespace {

/// Hands out consecutive, aligned parts of one allocation, which are never freed singly. Given
/// null, it hands out null and only adds up their sizes.
class BumpAllocator {
 public:
  explicit BumpAllocator(void* memory) : memory_(static_cast<std::byte*>(memory)) {}

  template <class Item>
  Item* take(Offset count) {
    constexpr Offset alignment = 256;
    std::byte* const part = memory_ == nullptr ? nullptr : memory_ + used_;
    used_ += round_up(bytes_of<Item>(count), alignment);
    return reinterpret_cast<Item*>(part);
  }

  [[nodiscard]] Offset used() const { return used_; }

 private:
  std::byte* memory_;
  Offset used_ = 0;
};

}  // namespace

Resident::Resident(Context& context, const accel_tree& tree, const FrontClasses& classes)
    : Resident(context, tree, plan(context, tree, classes)) {}

Resident::Planned Resident::plan(Context& context, const accel_tree& tree,
                                 const FrontClasses& classes) {
  // The schedule grows with the factor, and that of a hopeless one could exhaust the host.
  const Offset least = bytes_of<Scalar>(tree.arena_size);
  if (least > context.device_memory()) {
    throw does_not_fit(least, "at most " + mebibytes(context.device_memory()) + " are free");
  }
  std::future<void> opened = context.open_for_plans();
  Tables tables(tree, classes, context.threads());
  Schedule schedule(tree, tables.fronts, classes, context.threads());
  opened.get();
  return {std::move(tables), std::move(schedule)};
}

Resident::Resident(Context& context, const accel_tree& tree, Planned planned)
    : context_(context),
      streams_(context.streams()),
      staging_(context.staging()),
      profiler_(context.profiler()),
      schedule_(std::move(planned.schedule)),
      arena_size_(tree.arena_size),
      value_count_(planned.tables.entries.size() + tree.unread_values),
      transient_(tree.transient != 0),
      factor_replay_(schedule_.factor_steps, graph_batch()) {
  const Tables& tables = planned.tables;
  for (int f = 0; f < tree.front_count; ++f) {
    const Front& front = tables.fronts[f];
    flops_ += flops_of(front);
    if (tree.fronts[f].parent == -1 && front.below > 0) open_roots_.push_back(front);
  }
  std::sort(open_roots_.begin(), open_roots_.end(),
            [](const Front& a, const Front& b) { return a.update.start < b.update.start; });
  for (const Front& root : open_roots_) {
    root_rows_.insert(root_rows_.end(), tree.rows + root.rows, tree.rows + root.rows + root.below);
  }
  root_updates_.resize(root_rows_.size());
  place_on_device(tree, tables);
  schedule_.tasks = {};
  profiler_.measure_rates(device(), streams_.main(), context.tally());
}

Resident::~Resident() {
  context_.dense().forget(this);
}

void Resident::place_on_device(const accel_tree& tree, const Tables& tables) {
  const Offset arena_size = std::max(arena_size_, place_vectors(tree, tables));
  // Runs once to measure and once to fill, so that the two cannot disagree.
  const auto carve = [&] {
    BumpAllocator allocator(start_);
    const auto copy = [&]<class Item>(const Item* items, Offset count) {
      const Offset offset = allocator.used();
      Item* const part = allocator.take<Item>(count);
      if (memory_) {
        staging_.upload_bytes(items, part, bytes_of<Item>(count));
      } else if (transient_ && start_ != nullptr) {
        tables_.resize(allocator.used());
        if (count > 0) std::memcpy(&tables_[offset], items, bytes_of<Item>(count));
      }
      return part;
    };
    const auto copy_all = [&](const auto& items) { return copy(items.data(), items.size()); };
    tree_.fronts = copy_all(tables.fronts);
    tree_.children = copy_all(tables.children);
    tree_.row_maps = copy_all(tables.row_maps);
    tree_.bucket_start = copy_all(tables.bucket_start);
    tree_.entries = copy_all(tables.entries);
    tree_.tasks = copy_all(schedule_.tasks);
    tree_.rows = copy(tree.rows, tables.row_count);
    tree_.parent_positions = copy(tree.parent_positions, tables.row_count);
    tree_.permutation = copy(tree.permutation, tree.n);
    tree_.values = allocator.take<Scalar>(value_count_);
    tree_.diagonal = allocator.take<Scalar>(tree.n);
    summaries_ = allocator.take<DiagonalSummary>(summary_count);

    const Offset counters_start = allocator.used();
    tree_.progress = allocator.take<int>(tables.tile_count);
    tree_.counters = allocator.take<int>(schedule_.factor_counters);
    tree_.shift = allocator.take<Scalar>(1);
    if (profiler_.enabled()) clocks_ = allocator.take<WaveClock>(schedule_.wave_count);
    counter_bytes_ = allocator.used() - counters_start;
    tree_.arena = allocator.take<Scalar>(arena_size);
    return allocator.used();
  };
  tree_.n = tree.n;
  tree_.boundary = tree.boundary;
  tree_.row_count = tables.row_count;

  const Offset bytes = carve();
  if (transient_) {
    const std::span<std::byte> room = std::as_writable_bytes(context_.dense().room());
    if (bytes > std::ssize(room)) {
      throw does_not_fit(bytes, "the dense routines have " + mebibytes(std::ssize(room)));
    }
    start_ = room.data();
  } else {
    memory_ = context_.allocate(bytes);
    start_ = memory_.get();
  }
  staging_.abandon();
  carve();
  if (pass_columns_ > 0) vectors_.finite = tree_.arena + vectors_offset_ - 1;
  follow_uploads();
  wait();
}

accel_pivots Resident::factor(const Scalar* values, Scalar shift) {
  require(values != nullptr || value_count_ == 0, "the values are null");
  if (!transient_) return run_factorization(values, shift);
  accel_pivots pivots{};
  context_.dense().lend(this, [&] { pivots = run_factorization(values, shift); });
  return pivots;
}

void Resident::queue_waves() {
  const Launcher launcher = [this](const Step& step) { launch(step); };
  if (!profiler_.enabled()) {
    context_.tally().graph_launches += factor_replay_.run(streams_, launcher);
    return;
  }
  for (std::span<const Step> steps = schedule_.factor_steps; !steps.empty();) {
    const std::span<const Step> wave = first_wave(steps);
    streams_.queue(wave, launcher);
    profiler_.charge_wave(streams_.main(), wave.front().wave);
    steps = steps.subspan(wave.size());
  }
}

void Resident::upload_values(const Scalar* values, Scalar shift) {
  if (shift != 0) queue_copy({&shift, 1}, {tree_.shift, 1}, 1, 1, streams_.main());
  if (value_count_ > 0 && adopt(values)) {
    queue_copy({values, 0}, {tree_.values, 0}, value_count_, 1, staging_.stream());
  } else {
    staging_.upload(values, tree_.values, value_count_);
  }
  follow_uploads();
}

accel_pivots Resident::run_factorization(const Scalar* values, Scalar shift) {
  const ProfilerRange range("factor");
  has_factor_ = false;
  profiler_.start(streams_.main());
  check(cudaMemsetAsync(tree_.progress, 0, counter_bytes_, streams_.main()), "clear memory");
  staging_.abandon();
  staging_.upload_bytes(tables_.data(), start_, std::ssize(tables_));
  upload_values(values, shift);
  profiler_.charge(streams_.main(), ACCEL_COPYING_VALUES);
  queue_waves();
  launch_summarize_diagonal(tree_, summaries_, streams_.main());
  check(cudaGetLastError(), "launch a kernel");
  std::array<DiagonalSummary, summary_count> summaries{};
  check(cudaMemcpyAsync(summaries.data(), summaries_, sizeof summaries, cudaMemcpyDeviceToHost,
                        streams_.main()),
        "return data");
  wait();
  context_.tally().bytes_from_device += sizeof summaries;
  context_.tally().flops += flops_;
  profiler_.report(clocks_);

  DiagonalSummary whole{0, tree_.n};
  for (const DiagonalSummary& part : summaries) {
    whole = {whole.log_sum + part.log_sum, std::min(whole.first_bad, part.first_bad)};
  }
  has_factor_ = whole.first_bad == tree_.n;
  return {sizeof(accel_pivots), has_factor_ ? -1 : static_cast<int>(whole.first_bad),
          2 * whole.log_sum, shift};
}

void Resident::fetch(Offset offset, Offset count, Scalar* destination) {
  if (offset == ACCEL_DIAGONAL) {
    require(has_factor_ && count == tree_.n, "the diagonal needs a factor, and a count of n");
  } else {
    require(offset >= 0 && count >= 0 && count <= arena_size_ - offset,
            "the range must lie within the arena");
  }
  require(destination != nullptr || count == 0, "the destination is null");
  if (!transient_) return copy_out(offset, count, destination);
  context_.dense().revisit(this, [&] { copy_out(offset, count, destination); });
}

void Resident::copy_out(Offset offset, Offset count, Scalar* destination) {
  staging_.abandon();
  if (offset == ACCEL_DIAGONAL) {
    staging_.download(tree_.diagonal, destination, count);
    return staging_.finish();
  }
  Offset next = offset;
  const auto copy_up_to = [&](Offset end) {
    staging_.download(tree_.arena + next, destination + (next - offset), end - next);
  };
  for (const Front& root : open_roots_) {
    const Layout update = root.update;
    const Offset end = update.start + update.size(root.below);
    if (update.start < next || end > offset + count) continue;
    copy_up_to(update.start);
    staging_.download(
        {tree_.arena + update.start, root.below, root.below, update.stride},
        // NOLINTNEXTLINE(*.NullPointerArithm): it is null only if the count is 0, and then adds 0
        {destination + (update.start - offset), root.below, root.below, update.stride},
        Shape::lower);
    next = end;
  }
  copy_up_to(offset + count);
  staging_.finish();
}

void Resident::launch(const Step& step) {
  cudaStream_t stream = streams_[step.stream];
  std::visit(
      [&](const auto& kernel) {
        if constexpr (requires { kernel.direction; }) {
          (kernel.light ? launch_by_warps : launch_by_blocks)(kernel, tree_, vectors_, stream);
        } else {
          accel::launch(kernel, tree_, clocks_ == nullptr ? nullptr : clocks_ + step.wave, stream);
        }
      },
      step.operation);
}

bool Resident::adopt(const Scalar* array) {
  const std::optional<int> holder = device_holding(array);
  if (!holder) return false;
  require(holder == device(), "an array lies on another device than the plan");
  record(callers_work_, cudaStreamLegacy);
  follow(staging_.stream(), callers_work_);
  return true;
}

void Resident::follow_uploads() {
  record(uploaded_, staging_.stream());
  follow(streams_.main(), uploaded_);
}

void Resident::wait() const {
  check(cudaStreamSynchronize(streams_.main()), "finish its work");
}

}  // namespace accel
