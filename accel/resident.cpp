#include "resident.hpp"

#include <algorithm>
#include <array>

namespace accel {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

/// Hands out the parts of one allocation. Without the allocation, it only adds up their sizes.
class Carver {
 public:
  explicit Carver(void* memory) : memory_(static_cast<std::byte*>(memory)) {}

  template <class Item>
  Item* take(Offset count) {
    constexpr Offset alignment = 256;
    std::byte* const part = memory_ == nullptr ? nullptr : memory_ + used_;
    used_ += (bytes_of<Item>(count) + alignment - 1) / alignment * alignment;
    return reinterpret_cast<Item*>(part);
  }

  [[nodiscard]] Offset used() const { return used_; }

 private:
  std::byte* memory_;
  Offset used_ = 0;
};

}  // namespace

Resident::Resident(Context& context, const accel_tree& tree, const FrontClasses& classes)
    : Resident(context, tree, classes, Tables(tree, classes)) {}

Resident::Resident(Context& context, const accel_tree& tree, const FrontClasses& classes,
                   const Tables& tables)
    : context_(context),
      fronts_(tables.fronts),
      schedule_(tree, fronts_, classes),
      arena_size_(tree.arena_size),
      value_count_(std::ssize(tables.entries)),
      transient_(tree.transient != 0),
      lanes_(context.lanes()),
      factor_replay_(schedule_.factor_steps, context.graph_batch()) {
  for (const Front& front : fronts_) flops_ += flops_of(front);
  for (int f = 0; f < tree.front_count; ++f) {
    if (tree.fronts[f].parent == -1 && fronts_[f].below > 0) open_roots_.push_back(f);
  }
  std::sort(open_roots_.begin(), open_roots_.end(),
            [&](int f, int g) { return fronts_[f].update < fronts_[g].update; });
  for (const int f : open_roots_) {
    const int* const rows = tree.rows + fronts_[f].rows;
    root_rows_.insert(root_rows_.end(), rows, rows + fronts_[f].below);
  }
  root_updates_.resize(root_rows_.size());
  check(prepare_small_fronts(), "load the kernels");
  check(prepare_tiles(), "load the kernels");
  open_libraries();
  place_on_device(tree, tables);
  schedule_.tasks = std::vector<Task>();
  if (transient_ || !open_roots_.empty()) context_.staging();
}

Resident::~Resident() {
  context_.dense().forget(this);
}

void Resident::open_libraries() {
  for (const Step& step : schedule_.factor_steps) {
    const auto* const potrf = std::get_if<LibraryPotrf>(&step.operation);
    if (potrf == nullptr) continue;
    const Front& front = fronts_[potrf->front];
    context_.libraries(step.lane).reserve({nullptr, front.width, front.width, front.panel_stride},
                                          workspaces_[step.lane]);
  }
}

void Resident::place_on_device(const accel_tree& tree, const Tables& tables) {
  // Runs once to measure and once to fill, so that the two cannot disagree.
  const auto carve = [&] {
    Carver carver(start_);
    const auto copy = [&]<class Item>(const Item* items, Offset count) {
      const Offset offset = carver.used();
      Item* const part = carver.take<Item>(count);
      if (memory_) {
        context_.upload(part, items, bytes_of<Item>(count), lanes_.main());
      } else if (transient_) {
        tables_.resize(std::max<Offset>(std::ssize(tables_), carver.used()));
        std::copy_n(items, count, reinterpret_cast<Item*>(tables_.data() + offset));
      }
      return part;
    };
    const auto copy_all = [&](const auto& items) { return copy(items.data(), std::ssize(items)); };
    tree_ = {.fronts = copy_all(tables.fronts),
             .children = copy_all(tables.children),
             .splits = copy_all(tables.splits),
             .bucket_start = copy_all(tables.bucket_start),
             .entries = copy_all(tables.entries),
             .tasks = copy_all(schedule_.tasks),
             .rows = copy(tree.rows, tables.row_count),
             .parent_positions = copy(tree.parent_positions, tables.row_count),
             .permutation = copy(tree.permutation, tree.n),
             .arena = carver.take<Scalar>(arena_size_),
             .values = carver.take<Scalar>(value_count_),
             .diagonal = carver.take<Scalar>(tree.n),
             .n = tree.n,
             .boundary = tree.boundary,
             .front_count = tree.front_count,
             .row_count = tables.row_count};
    const Offset columns = transient_ ? 0 : solve_columns;
    vectors_ = {.outer = carver.take<Scalar>(tree.n * columns),
                .inner = carver.take<Scalar>((tree.n + tree.boundary) * columns),
                .updates = carver.take<Scalar>(tables.row_count * columns),
                .progress = carver.take<int>(tree.front_count * columns * 2),
                .counters = carver.take<int>(schedule_.sweep_counters),
                .columns = 0};
    summaries_ = carver.take<DiagonalSummary>(summary_count);
    for (auto& [lane, workspace] : workspaces_) {
      workspace.device = carver.take<std::byte>(static_cast<Offset>(workspace.device_bytes()));
    }
    return carver.used();
  };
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
  carve();
  wait();
}

accel_pivots Resident::factor(const Scalar* values) {
  require(values != nullptr || value_count_ == 0, "the values are null");
  if (!transient_) return run_factorization(values);
  accel_pivots pivots{};
  context_.dense().lend(this, [&] {
    context_.upload(start_, tables_.data(), std::ssize(tables_), lanes_.main());
    pivots = run_factorization(values);
  });
  return pivots;
}

accel_pivots Resident::run_factorization(const Scalar* values) {
  const ProfilerRange range("factor");
  has_factor_ = false;
  for (auto& [lane, workspace] : workspaces_) context_.libraries(lane).use(workspace);
  context_.upload(tree_.values, values, bytes_of<Scalar>(value_count_), lanes_.main());
  context_.tally().graph_launches +=
      factor_replay_.run(lanes_, [this](const Step& step) { launch(step); });
  launch_summarize_diagonal(tree_, summaries_, lanes_.main());
  check(cudaGetLastError(), "launch a kernel");
  std::array<DiagonalSummary, summary_count> summaries{};
  context_.download(summaries.data(), summaries_, sizeof summaries, lanes_.main());
  wait();
  context_.tally().flops += flops_;

  DiagonalSummary whole{0, tree_.n};
  for (const DiagonalSummary& part : summaries) {
    whole = {whole.log_sum + part.log_sum, std::min(whole.first_bad, part.first_bad)};
  }
  has_factor_ = whole.first_bad == tree_.n;
  return {sizeof(accel_pivots), has_factor_ ? -1 : static_cast<int>(whole.first_bad),
          2 * whole.log_sum};
}

void Resident::fetch(Offset offset, Offset count, Scalar* destination) {
  require(offset >= 0 && count >= 0 && count <= arena_size_ - offset,
          "the range must lie within the arena");
  require(destination != nullptr || count == 0, "the destination is null");
  if (!transient_) return copy_out(offset, count, destination);
  context_.dense().revisit(this, [&] { copy_out(offset, count, destination); });
}

void Resident::copy_out(Offset offset, Offset count, Scalar* destination) {
  Staging& staging = context_.staging();
  staging.abandon();
  const auto copy = [&](Offset from, int rows, int columns, int stride, Shape shape) {
    staging.download({tree_.arena + from, rows, columns, stride},
                     {destination + (from - offset), rows, columns, stride}, shape);
  };
  Offset next = offset;
  const auto copy_up_to = [&](Offset end) {
    // As a matrix, whose columns the threads can share.
    constexpr int rows = 1 << 13;
    const auto columns = static_cast<int>((end - next) / rows);
    copy(next, rows, columns, rows, Shape::full);
    copy(next + Offset{columns} * rows, static_cast<int>((end - next) % rows), 1, rows,
         Shape::full);
  };
  for (const int f : open_roots_) {
    const Front& root = fronts_[f];
    const Offset end = root.update + Offset{root.update_stride} * root.below;
    if (root.update < next || end > offset + count) continue;
    copy_up_to(root.update);
    copy(root.update, root.below, root.below, root.update_stride, Shape::lower);
    next = end;
  }
  copy_up_to(offset + count);
  staging.finish();
}

void Resident::launch(const Step& step) {
  cudaStream_t stream = lanes_.stream(step.lane);
  const auto libraries = [&]() -> Libraries& { return context_.libraries(step.lane); };
  const auto pivots = [](const Front& front) { return Span{0, front.width}; };
  const auto below = [](const Front& front) { return Span{front.width, front.height()}; };
  std::visit(
      Overloaded{[&](const LibraryPotrf& call) {
                   const Front& front = fronts_[call.front];
                   launch_clear_above_diagonal(front, tree_, stream);
                   const int* info =
                       libraries().cholesky(block(front, pivots(front), pivots(front)));
                   launch_copy_diagonal(front, info, tree_, stream);
                 },
                 [&](const LibraryGemm& call) {
                   const Front& front = fronts_[call.front];
                   libraries().subtract_outer(block(front, below(front), call.solved),
                                              block(front, call.pending, call.solved),
                                              block(front, below(front), call.pending));
                 },
                 [&](const LibrarySyrk& call) {
                   const Front& front = fronts_[call.front];
                   libraries().subtract_outer_lower(block(front, below(front), pivots(front)),
                                                    block(front, below(front), below(front)));
                 },
                 [&](const SweepSmall& kernel) { accel::launch(kernel, tree_, vectors_, stream); },
                 [&](const SweepTiles& kernel) { accel::launch(kernel, tree_, vectors_, stream); },
                 [&](const auto& kernel) { accel::launch(kernel, tree_, stream); }},
      step.operation);
}

Block Resident::block(const Front& front, Span rows, Span columns) const {
  return {tree_.arena + front.at(rows.begin, columns.begin), rows.size(), columns.size(),
          columns.begin < front.width ? front.panel_stride : front.update_stride};
}

void Resident::wait() const {
  check(cudaStreamSynchronize(lanes_.main()), "finish its work");
}

}  // namespace accel
