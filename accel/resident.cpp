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
      factor_replay_(schedule_.factor_steps, context.graph_batch()) {
  for (const Front& front : fronts_) flops_ += flops_of(front);
  for (int f = 0; f < tree.front_count; ++f) {
    if (tree.fronts[f].parent != -1 || fronts_[f].below == 0) continue;
    open_roots_.push_back(f);
    const int* const rows = tree.rows + fronts_[f].rows;
    root_rows_.insert(root_rows_.end(), rows, rows + fronts_[f].below);
  }
  root_updates_.resize(root_rows_.size());
  check(prepare_small_fronts(), "load the kernels");
  check(prepare_tiles(), "load the kernels");
  open_libraries();
  place_on_device(tree, tables);
  schedule_.tasks = std::vector<Task>();
  context_.counters().device_bytes += memory_bytes_;
}

Resident::~Resident() {
  context_.counters().device_bytes -= memory_bytes_;
}

void Resident::open_libraries() {
  for (const Step& step : schedule_.factor_steps) {
    const auto* const potrf = std::get_if<LibraryPotrf>(&step.operation);
    if (potrf == nullptr) continue;
    while (first_library_lane + std::ssize(libraries_) <= step.lane) {
      libraries_.emplace_back(
          lanes_.stream(first_library_lane + static_cast<int>(libraries_.size())));
    }
    const Front& front = fronts_[potrf->front];
    libraries_[step.lane - first_library_lane].reserve(
        {nullptr, front.width, front.width, front.panel_stride});
  }
}

void Resident::place_on_device(const accel_tree& tree, const Tables& tables) {
  // Runs once to measure and once to fill, so that the two cannot disagree.
  const auto carve = [&] {
    Carver carver(memory_.get());
    const auto copy = [&]<class Item>(const Item* items, Offset count) {
      Item* const part = carver.take<Item>(count);
      if (memory_) context_.upload(part, items, bytes_of<Item>(count), lanes_.main());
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
    vectors_ = {.outer = carver.take<Scalar>(Offset{tree.n} * solve_columns),
                .inner = carver.take<Scalar>(Offset{tree.n + tree.boundary} * solve_columns),
                .updates = carver.take<Scalar>(tables.row_count * solve_columns),
                .progress = carver.take<int>(Offset{tree.front_count} * 2 * solve_columns),
                .counters = carver.take<int>(schedule_.sweep_counters),
                .columns = 0};
    summaries_ = carver.take<DiagonalSummary>(summary_count);
    for (Libraries& lane : libraries_) {
      auto* const workspace = carver.take<std::byte>(static_cast<Offset>(lane.workspace_bytes()));
      if (memory_) lane.set_workspace(workspace);
    }
    return carver.used();
  };
  memory_ = context_.allocate(carve());
  memory_bytes_ = carve();
  wait();
}

accel_pivots Resident::factor(const Scalar* values) {
  require(values != nullptr || value_count_ == 0, "the values are null");
  const ProfilerRange range("factor");
  has_factor_ = false;
  context_.upload(tree_.values, values, bytes_of<Scalar>(value_count_), lanes_.main());
  context_.counters().graph_launches +=
      factor_replay_.run(lanes_, [this](const Step& step) { launch(step); });
  launch_summarize_diagonal(tree_, summaries_, lanes_.main());
  check(cudaGetLastError(), "launch a kernel");
  std::array<DiagonalSummary, summary_count> summaries{};
  context_.download(summaries.data(), summaries_, sizeof summaries, lanes_.main());
  wait();
  context_.counters().flops += flops_;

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
  context_.download(destination, tree_.arena + offset, bytes_of<Scalar>(count), lanes_.main());
  wait();
}

void Resident::launch(const Step& step) {
  cudaStream_t stream = lanes_.stream(step.lane);
  const auto libraries = [&]() -> Libraries& { return libraries_[step.lane - first_library_lane]; };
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

DeviceView Resident::block(const Front& front, Span rows, Span columns) const {
  return {tree_.arena + front.at(rows.begin, columns.begin), rows.size(), columns.size(),
          columns.begin < front.width ? front.panel_stride : front.update_stride};
}

void Resident::wait() const {
  check(cudaStreamSynchronize(lanes_.main()), "finish its work");
}

}  // namespace accel
