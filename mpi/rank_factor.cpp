#include "rank_factor.hpp"

#include "factor/blas.hpp"
#include "fronts/extend_add.hpp"
#include "layout/load.hpp"
#include "support/checks.hpp"

namespace cholfact::mpi {
namespace {

/// Right-hand sides that share one pass over the factor and one set of messages.
constexpr Index columns_per_pass = 32;

/// The same pivots, with their places in the whole matrix.
Pivots in_whole_matrix(Pivots pivots, const Subforest& subforest) {
  for (PivotPlace* place : {&pivots.first_bad, &pivots.smallest}) {
    if (place->row == none) continue;
    *place = {subforest.global_columns[place->column], subforest.rows_of_a[place->column]};
  }
  return pivots;
}

void add_pivots(const LocalFront& front, const Values& values, Pivots& pivots) {
  const Share& share = front.share;
  front.for_each_on_diagonal([&](Index i, Index j, Scalar l_jj) {
    pivots.add({share.columns[j], share.rows_of_a[j]}, l_jj,
               share.entries().diagonal_entry(values, j, i));
  });
}

}  // namespace

void RankFactor::share_memory(const Communicator& node, bool feeds_gpu) {
  node_memory_.emplace(node, communicator_.rank(), layout_.scratch_size,
                       feeds_gpu && subforest_.threads() > 1 && layout_.scratch_size > 0);
}

RankFactor::Workspace::Workspace(RankFactor& owner)
    : values(owner.part_.value_count, "this rank's values of A"),
      mover(owner.communicator_, owner.part_.values.traffic(), 1),
      arena(owner.layout_.arena_size, "the fronts that ranks share"),
      own_scratch(owner.node_memory_->exists() ? 0 : owner.layout_.scratch_size,
                  "the messages between ranks"),
      team(owner.part_.shares.empty() ? 1 : owner.subforest_.threads()),
      updates(owner.communicator_, owner.layout_.extend_add, {&*owner.node_memory_, team}),
      pipeline(owner.communicator_, owner.layout_.pipeline, owner.layout_.strips, team,
               *owner.node_memory_),
      pivots_by_rank(owner.communicator_.size()) {
  if (!owner.part_.shares.empty()) require_blas_buffers(team.size());
}

void RankFactor::reserve(DenseDevice* device) {
  device_ = device;
  if (!workspace_) workspace_.emplace(*this);
}

Count RankFactor::unreserved_bytes() const {
  const Count scalars = part_.value_count + layout_.arena_size + layout_.scratch_size;
  return workspace_ ? 0 : scalars * scalar_bytes;
}

// A rank that fails goes on exchanging messages, and the ranks agree on the failure at the end.
// What it sends then spoils only later columns, so the first bad pivot is the one that a single
// process would report.
Pivots RankFactor::factor(const Values& values, Meter& meter) {
  Workspace& work = *workspace_;
  work.mover.forth(part_.values, {values.entries.data()}, {work.values.data()}, 1);
  const Values own{std::span(work.values.data(), part_.value_count), values.shift};

  const SerialBlas serial_blas;
  // GCC 12 loses the earlier value of a plain struct if a call that is assigned to it throws.
  std::optional<Pivots> outcome;
  alarm_.set();
  std::exception_ptr failure = attempt([&] {
    outcome =
        subforest_.factor({own.entries.first(subforest_.tree().value_count()), own.shift}, meter);
  });
  Pivots pivots = in_whole_matrix(outcome.value_or(Pivots()), part_.subforest);

  const Updates updates{failure ? nullptr : &subforest_, layout_.shares, work.arena.data()};
  Scalar* const scratch = node_memory_->exists() ? node_memory_->own() : work.own_scratch.data();
  for (std::size_t s = 0; s < part_.shares.size(); ++s) {
    assemble(front(s), own, updates, scratch, work.updates, work.team);
    work.pipeline.factor(front(s), scratch, offload(s), meter);
    add_pivots(front(s), own, pivots);
  }
  bytes_sent_ = work.updates.take_bytes_sent() + work.pipeline.take_bytes_sent();

  if (!failure) failure = attempt([&] { meter.throw_if_stopped(); });
  // The rank that raised the alarm knows the cause.
  communicator_.agree(alarm_.settle() ? nullptr : failure);
  communicator_.all_gather(pivots, work.pivots_by_rank.data());
  Pivots all;
  for (const Pivots& of_rank : work.pivots_by_rank) all.add(of_rank);
  return all;
}

DenseDevice* RankFactor::offload(std::size_t s) {
  if (device_ == nullptr) return nullptr;
  const double flops = flops_of(part_.shares[s], layout_.shares[s]);
  if (!device_->cutoff().is_passed_by(part_.shares[s].pivots.size(), flops)) return nullptr;
  device_->count_flops(flops);
  return device_;
}

RankFactor::SolveWorkspace::SolveWorkspace(const RankFactor& owner, Index most_columns)
    : columns(most_columns),
      vectors(owner.part_.vector_rows * columns, "the vectors of a solve"),
      mover(owner.communicator_, owner.layout_.routes, columns),
      sweeper(owner.communicator_, owner.layout_.sweeps, owner.layout_.sweep_scratch, columns) {}

void RankFactor::reserve_solve(Index columns) {
  if (!solve_workspace_ || solve_workspace_->columns < columns)
    solve_workspace_.emplace(*this, columns);
}

void RankFactor::solve(System system, ConstVectors b, Vectors x) {
  const bool goes_forward = system == System::a || system == System::l;
  const bool goes_backward = system == System::a || system == System::l_transposed;
  const Route& in =
      system == System::a || system == System::p ? part_.vectors : part_.ordered_vectors;
  const Route& out =
      system == System::a || system == System::p_transposed ? part_.vectors : part_.ordered_vectors;
  communicator_.together([&] {
    check_right_hand_sides(view_of(b), first_row_);
    reserve_solve(std::min(b.columns, columns_per_pass));
  });

  const SerialBlas serial_blas;
  subforest_.begin_solve(b.columns);
  Mover& mover = solve_workspace_->mover;
  const auto rows = static_cast<Index>(part_.vector_rows);
  std::exception_ptr failure;
  const Range all{0, b.columns};
  for (Index pass = 0; pass < all.piece_count(columns_per_pass); ++pass) {
    const Range columns = all.piece(pass, columns_per_pass);
    const View y{solve_workspace_->vectors.data(), rows, columns.size(), rows};
    clear(y);
    mover.forth(in, {view_of(b).column(columns.begin), b.stride}, {y.data, rows}, y.columns);
    if (goes_forward) sweep_forward(y, failure);
    if (goes_backward) sweep_backward(y, failure);
    mover.back(out, {y.data, rows}, {view_of(x).column(columns.begin), x.stride}, y.columns);
  }
  communicator_.agree(failure);
  communicator_.together([&] { check_solutions(view_of(x), first_row_); });
}

void RankFactor::sweep_forward(View y, std::exception_ptr& failure) {
  SolveWorkspace& work = *solve_workspace_;
  if (!failure) failure = attempt([&] { subforest_.sweep(Direction::forward, y); });
  for (std::size_t s = 0; s < part_.shares.size(); ++s) {
    work.mover.forth(part_.shares[s].from_children, {y.data, y.stride}, {y.data, y.stride},
                     y.columns, Arrival::adds);
    work.sweeper.sweep(front(s), Direction::forward, y);
  }
}

void RankFactor::sweep_backward(View y, std::exception_ptr& failure) {
  SolveWorkspace& work = *solve_workspace_;
  for (std::size_t s = part_.shares.size(); s-- > 0;) {
    work.sweeper.sweep(front(s), Direction::backward, y);
    work.mover.back(part_.shares[s].from_children, {y.data, y.stride}, {y.data, y.stride},
                    y.columns);
  }
  if (!failure) failure = attempt([&] { subforest_.sweep(Direction::backward, y); });
}

void RankFactor::copy_diagonal(Scalar* diagonal) {
  // It goes back to the callers as a solution does.
  communicator_.together([&] {
    reserve_solve(1);
    subforest_.copy_diagonal(solve_workspace_->vectors.data());
  });
  Scalar* const y = solve_workspace_->vectors.data();
  for (std::size_t s = 0; s < part_.shares.size(); ++s) {
    front(s).for_each_on_diagonal(
        [&](Index i, Index /*j*/, Scalar l_jj) { y[part_.shares[s].row_slot(i)] = l_jj; });
  }
  solve_workspace_->mover.back(part_.vectors, {y}, {diagonal}, 1);
}

void RankFactor::visit_panels(Workers& workers, const VisitPanel& visit) {
  subforest_.visit_panels(workers, [&](const PanelBlock& local) {
    const auto global = [&](std::span<const Index> indices) {
      std::vector<Index> result(indices.size());
      std::ranges::transform(indices, result.begin(),
                             [&](Index i) { return part_.subforest.global(i); });
      return result;
    };
    visit({global(local.rows), global(local.columns), local.values});
  });
  for (std::size_t s = 0; s < part_.shares.size(); ++s) {
    const LocalFront own = front(s);
    for (Index k = 0; k < own.layout.panel_strips; ++k) {
      const Tile strip = own.strip(k);
      visit({std::span(own.share.rows).subspan(strip.rows.begin),
             std::span(own.share.columns).subspan(strip.columns.begin, strip.columns.size()),
             own.view(strip)});
    }
  }
}

}  // namespace cholfact::mpi
