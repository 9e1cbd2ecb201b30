#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cholfact/solver.hpp"

namespace cholfact::cli {

/// What a run found. A stage that did not run leaves its figures empty.
struct Report {
  Index n = 0;
  Count nnz_a = 0;
  Statistics statistics;
  std::optional<double> logdet;
  std::optional<Inertia> inertia;
  std::optional<double> backward_error;
  std::optional<Condition> condition;
  std::optional<int> refinement_steps;
  std::optional<SmallestPivot> smallest_pivot;
  std::vector<std::string> warnings;

  struct Seconds {
    std::optional<double> read;
    std::optional<double> analyse;
    std::optional<double> factor;
    std::optional<double> refactor;
    std::optional<double> solve;
    std::optional<double> refine;
    std::optional<double> condition;
    std::optional<double> inverse;
    std::optional<double> schur;
    std::optional<double> save;
    std::optional<double> load;
  } seconds;

  struct Rank {
    double flops = 0;
    /// Host memory: the solver's and, on rank 0, the matrix's and the vectors'.
    Count predicted_bytes = 0;
    Count predicted_bytes_sent = 0;
    std::optional<Count> peak_bytes = std::nullopt;
    std::optional<Count> bytes_sent = std::nullopt;
  };
  /// The processes that ran, or those that were planned.
  std::vector<Rank> ranks;
  /// The largest of any process that ran.
  Count peak_bytes = 0;
  bool is_plan = false;
  bool is_profiled = false;
  /// Whether the factor is L D L^T.
  bool is_signed = false;
  /// Whether the solution has only the accuracy of floats.
  bool is_single = false;
};

std::string to_text(const Report& report);
std::string to_json(const Report& report);

}  // namespace cholfact::cli
