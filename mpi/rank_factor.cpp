#include "rank_factor.hpp"

#include <cmath>
#include <limits>

#include "factor/blas.hpp"
#include "fronts/extend_add.hpp"
#include "fronts/sweep.hpp"
#include "layout/load.hpp"

namespace cholfact::mpi {
namespace {

/// Right-hand sides that share one pass over the factor and one set of messages.
constexpr Index columns_per_pass = 32;

/// Laid out as MPI_2INT, so that MPI_MINLOC finds the first.
struct BadPivot {
  int global_column = std::numeric_limits<int>::max();
  int row_of_a = none;

  void note(Index column, Index row) {
    if (column < global_column) *this = {column, row};
  }
};

/// This rank's part of log det A.
long double logdet_of(const LocalFront& front) {
  long double sum = 0;
  front.for_each_on_diagonal([&](Index /*row*/, Scalar value) { sum += std::log(value); });
  return 2 * sum;
}

Options with_alarm(Options options, Alarm& alarm) {
  options.on_progress = alarm.around(std::move(options.on_progress));
  return options;
}

FurtherWork cooperative_work(const RankPart& part, const RankLayout& layout) {
  FurtherWork work;
  for (std::size_t s = 0; s < part.shares.size(); ++s) {
    const Share& share = part.shares[s];
    if (share.rows.empty()) continue;
    work.flops += flops_of(share, layout.shares[s]);
    work.width = std::max(work.width, share.pivots.size());
    work.bytes =
        std::max(work.bytes, Pipeline::device_size(share, layout.shares[s]) * scalar_bytes);
  }
  return work;
}

}  // namespace

RankFactor::RankFactor(const Communicator& communicator, RankPart part, int threads,
                       const Options& options, bool any_listens)
    : communicator_(communicator),
      part_(std::move(part)),
      layout_(part_),
      threads_(threads),
      alarm_(communicator, any_listens),
      subforest_(part_.subforest.tree, threads, with_alarm(options, alarm_),
                 cooperative_work(part_, layout_)) {}

void RankFactor::share_memory(const Communicator& node) {
  node_memory_.emplace(node, communicator_.rank(), layout_.scratch_size,
                       accelerator().room() > 0 && threads_ > 1 && layout_.scratch_size > 0);
}

RankFactor::Workspace::Workspace(RankFactor& owner)
    : values(owner.part_.value_count, "this rank's values of A"),
      mover(owner.communicator_, owner.part_.values.traffic(), 1),
      arena(owner.layout_.arena_size, "the fronts that ranks share"),
      own_scratch(owner.node_memory_->exists() ? 0 : owner.layout_.scratch_size,
                  "the messages between ranks"),
      pool(owner.part_.shares.empty() ? 1 : owner.threads_),
      updates(owner.communicator_, owner.layout_.extend_add, {&*owner.node_memory_, &pool}),
      pipeline(owner.communicator_, owner.layout_.pipeline, owner.layout_.strips, pool,
               *owner.node_memory_) {
  if (!owner.part_.shares.empty()) require_blas_buffers(pool.workers());
}

// A GPU that fails in a shared front takes with it results that other ranks have used. All start
// again then, and each time there is at least one GPU fewer.
RankFactor::Outcome RankFactor::factor(const Values& values) {
  while (true) {
    communicator_.together([&] {
      if (accelerator().failed()) subforest_.give_up_gpu(accelerator().failure());
      subforest_.reserve();
      if (!workspace_) workspace_.emplace(*this);
    });
    const Outcome outcome = factor_once(values);
    if (communicator_.largest(accelerator().failed() ? 1 : 0) == 0) return outcome;
  }
}

// A rank that fails goes on exchanging messages, and the ranks agree on the failure at the end.
// What it sends then spoils only later columns, so the first bad pivot is the one that a single
// process would report.
RankFactor::Outcome RankFactor::factor_once(const Values& values) {
  Workspace& work = *workspace_;
  work.mover.forth(part_.values, {values.entries.data()}, {work.values.data()}, 1,
                   Arrival::replaces);
  const Values own{std::span(work.values.data(), part_.value_count), values.shift};

  const SerialBlas serial_blas;
  const Accelerator::Helpers helpers(&accelerator(), &work.pool);
  // GCC 12 loses the earlier value of a plain struct if a call that is assigned to it throws.
  std::optional<Pivots> outcome;
  alarm_.set();
  std::exception_ptr failure = attempt([&] {
    outcome = subforest_.factor({own.entries.first(part_.subforest.tree.value_count()), own.shift});
  });
  const Pivots individual = outcome.value_or(Pivots());
  BadPivot bad;
  if (const Index j = individual.failed_column; j != none) {
    bad.note(part_.subforest.global_columns[j], part_.subforest.rows_of_a[j]);
  }

  long double logdet = individual.logdet;
  const Updates updates{failure ? nullptr : &subforest_, layout_.shares, work.arena.data()};
  Scalar* const scratch = node_memory_->exists() ? node_memory_->own() : work.own_scratch.data();
  for (std::size_t s = 0; s < part_.shares.size(); ++s) {
    assemble(front(s), own, updates, scratch, work.updates, work.pool);
    if (const Index j = work.pipeline.factor(front(s), scratch, offload(s), subforest_.meter());
        j != none) {
      bad.note(part_.shares[s].columns[j], part_.shares[s].rows_of_a[j]);
    }
    logdet += logdet_of(front(s));
  }
  bytes_sent_ = work.updates.take_bytes_sent() + work.pipeline.take_bytes_sent();

  if (!failure) failure = attempt([&] { subforest_.meter().throw_if_stopped(); });
  // The rank that raised the alarm knows the cause.
  communicator_.agree(alarm_.settle() ? nullptr : failure);
  communicator_.reduce(&bad, 1, MPI_2INT, MPI_MINLOC);
  communicator_.reduce(&logdet, 1, MPI_LONG_DOUBLE, MPI_SUM);
  return {bad.row_of_a, static_cast<double>(logdet)};
}

Accelerator* RankFactor::offload(std::size_t s) {
  Accelerator& gpu = accelerator();
  if (gpu.room() == 0) return nullptr;
  const double flops = flops_of(part_.shares[s], layout_.shares[s]);
  if (!gpu.passes_cutoff(part_.shares[s].pivots.size(), flops)) return nullptr;
  gpu.count_flops(flops);
  return &gpu;
}

void RankFactor::solve(System system, ConstView b, View x) {
  const bool goes_forward = system == System::a || system == System::l;
  const bool goes_backward = system == System::a || system == System::l_transposed;
  const Route& in =
      system == System::a || system == System::p ? part_.vectors : part_.ordered_vectors;
  const Route& out =
      system == System::a || system == System::p_transposed ? part_.vectors : part_.ordered_vectors;
  const Index widest = std::min(b.columns, columns_per_pass);
  const auto rows = static_cast<Index>(part_.vector_rows);
  Buffer storage;
  std::optional<Mover> mover;
  std::optional<Sweeper> sweeper;
  communicator_.together([&] {
    storage = Buffer(Count{rows} * widest, "the vectors of a solve");
    mover.emplace(communicator_, layout_.routes, widest);
    sweeper.emplace(communicator_, layout_.sweeps, layout_.sweep_scratch, widest);
  });

  const SerialBlas serial_blas;
  subforest_.begin_solve(b.columns);
  std::exception_ptr failure;
  const Range all{0, b.columns};
  for (Index pass = 0; pass < all.piece_count(columns_per_pass); ++pass) {
    const Range columns = all.piece(pass, columns_per_pass);
    const View y{storage.data(), rows, columns.size(), rows};
    const Columns<const Scalar> from_y{y.data, rows};
    const Columns<Scalar> to_y{y.data, rows};
    const auto sweep_subforest = [&](Direction direction) {
      if (!failure) failure = attempt([&] { subforest_.sweep(direction, y); });
    };

    clear(y);
    mover->forth(in, {b.column(columns.begin), b.stride}, to_y, y.columns, Arrival::replaces);
    if (goes_forward) {
      sweep_subforest(Direction::forward);
      for (std::size_t s = 0; s < part_.shares.size(); ++s) {
        mover->forth(part_.shares[s].from_children, from_y, to_y, y.columns, Arrival::adds);
        sweeper->sweep(front(s), Direction::forward, y);
      }
    }
    if (goes_backward) {
      for (std::size_t s = part_.shares.size(); s-- > 0;) {
        sweeper->sweep(front(s), Direction::backward, y);
        mover->back(part_.shares[s].from_children, from_y, to_y, y.columns);
      }
      sweep_subforest(Direction::backward);
    }
    mover->back(out, from_y, {x.column(columns.begin), x.stride}, y.columns);
  }
  communicator_.agree(failure);
}

void RankFactor::copy_diagonal(Scalar* diagonal) {
  // It goes back to the callers as a solution does.
  Buffer y;
  std::optional<Mover> mover;
  communicator_.together([&] {
    y = Buffer(part_.vector_rows, "the pivots");
    mover.emplace(communicator_, layout_.routes, 1);
    subforest_.copy_diagonal(y.data());
  });
  for (std::size_t s = 0; s < part_.shares.size(); ++s) {
    Scalar* const rows = y.data() + part_.shares[s].vector_offset;
    front(s).for_each_on_diagonal([&](Index row, Scalar value) { rows[row] = value; });
  }
  mover->back(part_.vectors, {y.data()}, {diagonal}, 1);
}

Count RankFactor::unreserved_bytes() const {
  const Count scalars = part_.value_count + layout_.arena_size + layout_.scratch_size;
  return subforest_.unreserved_bytes() + (workspace_ ? 0 : scalars * scalar_bytes);
}

RankLoad RankFactor::load() const {
  RankLoad load = load_of(part_, layout_);
  load.predicted_bytes += subforest_.bytes();
  return load;
}

}  // namespace cholfact::mpi
