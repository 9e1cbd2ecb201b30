#include "doubts.hpp"

#include <iomanip>
#include <sstream>

namespace cholfact::cli {
namespace {

/// Rounding seldom leaves more than the first of a pivot that should be 0, though a long thin
/// structure can raise that to the second.
constexpr double least_trusted_ratio = 1e-10;
constexpr double least_unsuspected_ratio = 1e-6;

/// Beyond this, fewer than three digits may be right.
constexpr double most_trusted_condition = 1e13;

/// Cholesky is backward stable, so only underflow gives more.
constexpr double most_trusted_backward_error = 1e-12;

template <class... Parts>
std::string doubt(const Parts&... parts) {
  std::ostringstream out;
  ((out << std::setprecision(2) << "the solution is doubtful: ") << ... << parts);
  return out.str();
}

}  // namespace

std::optional<Report::Pivot> smallest_pivot(const SymmetricMatrix& a,
                                            std::span<const Scalar> pivots) {
  std::optional<Report::Pivot> smallest;
  for (Index row = 0; row < a.n; ++row) {
    // A matrix that was factored has its whole diagonal.
    const double ratio = pivots[row] / a.values[a.column_start[row]];
    if (!smallest || ratio < smallest->ratio) smallest = {row, ratio};
  }
  return smallest;
}

bool calls_for_condition(const Report& report) {
  return report.smallest_pivot && report.smallest_pivot->ratio < least_unsuspected_ratio;
}

std::vector<std::string> doubts_about(const Report& report) {
  std::vector<std::string> doubts;
  if (const auto pivot = report.smallest_pivot; pivot && pivot->ratio < least_trusted_ratio) {
    doubts.push_back(doubt("the pivot of row ", pivot->row + 1, " is only ", pivot->ratio,
                           " of its diagonal entry, so the matrix is singular or nearly so"));
  }
  if (report.condition && report.condition->scaled > most_trusted_condition) {
    doubts.push_back(doubt("the matrix is ill-conditioned, at about ", report.condition->scaled,
                           " even with its diagonal scaled to 1"));
  }
  if (const auto error = report.backward_error; error && !(*error <= most_trusted_backward_error)) {
    doubts.push_back(doubt("its backward error is ", *error,
                           "; scale A or b if their values are near the ends of a double's range"));
  }
  return doubts;
}

}  // namespace cholfact::cli
