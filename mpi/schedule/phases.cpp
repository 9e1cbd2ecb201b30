#include "schedule/phases.hpp"

#include "schedule/exchange.hpp"
#include "schedule/sweeps.hpp"

namespace cholfact::mpi {
namespace {

/// A sweep posts all of its receives at once, up to a barrier after this many fronts.
constexpr Index swept_between_barriers = 16;

void schedule_fronts(ScheduleBuilder& builder, const RankPlan& plan,
                     const ArithmeticOf& arithmetic_of) {
  for (Index s = 0; s < std::ssize(plan.part.shares); ++s) {
    schedule_assembly(builder, plan.part, s);
    builder.barrier();
    schedule_panel_steps(builder, plan.part.shares[s], plan.layout.shares[s], s, arithmetic_of(s),
                         plan.is_signed);
    builder.barrier();
  }
  const Items of_l{plan.layout.diagonal_of_l, 0, std::ssize(plan.layout.diagonal_of_l)};
  const Items of_a{plan.layout.diagonal_of_a, 0, std::ssize(plan.layout.diagonal_of_a)};
  const Count wire = builder.take_wire(of_l.count + of_a.count);
  builder.compute(Lane::urgent, {Gather{Space::fronts, of_l, 1, wire},
                                 Gather{Space::values, of_a, 1, wire + of_l.count}});
}

/// The rank's subtrees scale their own rows.
void schedule_scales(ScheduleBuilder& builder, const RankPlan& plan, const Matrix& vectors) {
  if (!plan.is_single() || plan.part.shares.empty()) return;
  const AssemblyTree& tree = plan.part.subforest.tree;
  Matrix shared = vectors;
  shared.offset += tree.n() + tree.boundary;
  shared.rows -= tree.n() + tree.boundary;
  builder.barrier();
  builder.compute(Lane::urgent, {ScaleRows{shared}});
}

void schedule_forward(ScheduleBuilder& builder, const RankPlan& plan, const Matrix& vectors) {
  schedule_scales(builder, plan, vectors);
  for (Index s = 0; s < std::ssize(plan.part.shares); ++s) {
    const Share& share = plan.part.shares[s];
    schedule_move(builder, {share.from_children, false, Space::vectors, Space::vectors,
                            vectors.columns, Arrival::adds});
    schedule_forward_sweep(builder, share, plan.layout.shares[s], vectors);
    if ((s + 1) % swept_between_barriers == 0) builder.barrier();
  }
}

void schedule_backward(ScheduleBuilder& builder, const RankPlan& plan, const Matrix& vectors) {
  for (auto s = static_cast<Index>(plan.part.shares.size()); s-- > 0;) {
    const Share& share = plan.part.shares[s];
    if ((s + 1) % swept_between_barriers == 0) builder.barrier();
    if (plan.is_signed) schedule_signs(builder, share, plan.layout.shares[s], vectors);
    schedule_backward_sweep(builder, share, plan.layout.shares[s], vectors);
    schedule_move(builder,
                  {share.from_children, true, Space::vectors, Space::vectors, vectors.columns});
  }
  schedule_scales(builder, plan, vectors);
}

Schedule build(const RankPlan& plan, Phase phase, Index columns, const ArithmeticOf& arithmetic_of,
               ScheduleBuilder::Keeps keeps) {
  ScheduleBuilder builder(plan.rank, plan.sizes, keeps,
                          phase == Phase::fronts ? plan.storage : Storage::doubles);
  const RankPart& part = plan.part;
  const auto rows = static_cast<Index>(part.vector_rows);
  const Matrix vectors{Space::vectors, 0, rows, columns, rows};
  const bool is_ordered = phase == Phase::ordered_in || phase == Phase::ordered_out;
  const Route& route = is_ordered ? part.ordered_vectors : part.vectors;
  switch (phase) {
    case Phase::values:
      schedule_move(builder, {part.values, false, Space::given, Space::values});
      break;
    case Phase::fronts:
      schedule_fronts(builder, plan, arithmetic_of);
      break;
    case Phase::vectors_in:
    case Phase::ordered_in:
      schedule_move(builder, {route, false, Space::given, Space::vectors, columns},
                    {Clear{vectors}});
      break;
    case Phase::forward:
      schedule_forward(builder, plan, vectors);
      break;
    case Phase::backward:
      schedule_backward(builder, plan, vectors);
      break;
    case Phase::vectors_out:
    case Phase::ordered_out:
      schedule_move(builder, {route, true, Space::vectors, Space::result, columns});
      break;
  }
  return builder.finish();
}

}  // namespace

Schedule RankPlan::schedule(Phase phase, Index columns, const ArithmeticOf& arithmetic_of) const {
  return build(*this, phase, columns, arithmetic_of, ScheduleBuilder::Keeps::tasks);
}

ScheduleTotals RankPlan::totals(Phase phase, const ArithmeticOf& arithmetic_of) const {
  return build(*this, phase, 1, arithmetic_of, ScheduleBuilder::Keeps::totals_only).totals;
}

}  // namespace cholfact::mpi
