#include "cpu/signed_front.hpp"

#include <functional>

namespace cholfact {
namespace {

/// The widths of the steps in a diagonal block, and in each of those steps' own.
constexpr Index wide_step = 1024;
constexpr Index narrow_step = 64;

/// The columns that one product updates, and the rows in a task of what is declined.
constexpr auto updated_columns = static_cast<Index>(signed_scratch_size / wide_step);
constexpr Index declined_rows = 256;

class SignedFront {
 public:
  SignedFront(const FrontContext& context, Index f, View panel, DenseDevice& device,
              const ThreadTeam& team)
      : context_(context), number_(f), panel_(panel), device_(device), team_(team) {}

  /// Factors the diagonal block of some pivots, in steps that factor_step(step) starts.
  template <class FactorStep>
  void factor_in_steps(Range pivots, Index width, const FactorStep& factor_step) const {
    for (Index k = 0; k < pivots.piece_count(width); ++k) {
      const Range step = pivots.piece(k, width);
      const Range rest{step.end, pivots.end};
      factor_step(step);
      if (rest.size() > 0) eliminate(step, rest, panel_.block(rest, rest));
    }
  }

  void factor_narrow(Range pivots) const {
    context_.pivots->copy_guides(number_, pivots, context_.scratch);
    dense::factor_signed(panel_.block(pivots, pivots), context_.values.pivoting->rule,
                         context_.scratch);
  }

  /// Solves some rows under factored pivots, and takes their product from a lower triangle.
  void eliminate(Range pivots, Range rows, View target) const {
    solve(panel_.block(pivots, pivots), panel_.block(rows, pivots));
    const DenseDevice::Flag input = device_.flag_input(panel_.block(rows, pivots));
    const Range all{0, rows.size()};
    for (Index k = 0; k < all.piece_count(updated_columns); ++k) {
      const Range columns = all.piece(k, updated_columns);
      const View c = target.block({columns.begin, all.end}, columns);
      const DenseDevice::Flag output =
          input ? device_.flag_output(c, DenseDevice::Part::whole) : DenseDevice::Flag();
      for (Index s = 0; s < pivots.piece_count(wide_step); ++s) {
        subtract(pivots.piece(s, wide_step), {rows.begin + columns.begin, rows.end}, c);
      }
      if (output) device_.flush(c, DenseDevice::Part::whole);
    }
  }

 private:
  /// rows = rows M^-T S.
  void solve(ConstView m, View rows) const {
    if (!device_.solve_right(m, rows)) {
      team_.for_each_piece({0, rows.rows}, declined_rows,
                           [&](Range some) { dense::solve_right(m, rows.row_block(some)); });
    }
    team_.for_each_piece({0, rows.columns}, narrow_step, [&](Range some) {
      for (Index k = some.begin; k < some.end; ++k) {
        if (m(k, k) < 0)
          std::transform(rows.column(k), rows.column(k) + rows.rows, rows.column(k), std::negate());
      }
    });
  }

  void subtract(Range pivots, Range rows, View c) const {
    const ConstView a = panel_.block(rows, pivots);
    const View b{context_.scratch, c.columns, a.columns, c.columns};
    team_.for_each_piece({0, a.columns}, narrow_step, [&](Range some) {
      for (Index k = some.begin; k < some.end; ++k) {
        const Scalar sign = std::copysign(1.0, panel_(pivots.begin + k, pivots.begin + k));
        for (Index i = 0; i < b.rows; ++i) b(i, k) = sign * a(i, k);
      }
    });
    if (device_.subtract_outer(a, b, c)) return;
    team_.for_each_piece({0, c.rows}, declined_rows, [&](Range some) {
      dense::subtract_outer(a.row_block(some), b, c.row_block(some), dense::Output::keep);
    });
  }

  const FrontContext& context_;
  Index number_;
  View panel_;
  DenseDevice& device_;
  const ThreadTeam& team_;
};

}  // namespace

void offload_signed(const FrontContext& context, Index f, View panel, View update,
                    DenseDevice& device, const ThreadTeam& team) {
  const SignedFront front(context, f, panel, device, team);
  const Range pivots{0, panel.columns};
  front.factor_in_steps(pivots, wide_step, [&](Range wide) {
    front.factor_in_steps(wide, narrow_step, [&](Range narrow) { front.factor_narrow(narrow); });
  });
  if (update.rows == 0) return;
  team.for_each_piece({0, update.columns}, narrow_step, [&](Range columns) {
    clear(update.block({columns.begin / updated_columns * updated_columns, update.rows}, columns));
  });
  front.eliminate(pivots, {pivots.end, panel.rows}, update);
}

}  // namespace cholfact
