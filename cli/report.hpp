#pragma once

#include <optional>
#include <string>

#include "cholfact/solver.hpp"

namespace cholfact::cli {

/// What a run found. A stage that did not run leaves its figures empty.
struct Report {
  Index n = 0;
  Count nnz_a = 0;
  Statistics statistics;
  std::optional<double> logdet;
  std::optional<double> backward_error;

  struct Seconds {
    std::optional<double> read;
    std::optional<double> analyse;
    std::optional<double> factor;
    std::optional<double> refactor;
    std::optional<double> solve;
  } seconds;

  /// Host memory: the solver's, the matrix's and the vectors'.
  Count predicted_bytes = 0;
  Count peak_bytes = 0;
};

std::string to_text(const Report& report);
std::string to_json(const Report& report);

}  // namespace cholfact::cli
