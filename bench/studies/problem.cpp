#include "problem.hpp"

#include <filesystem>
#include <fstream>

#include "analysis/analysis.hpp"
#include "cholfact/files.hpp"
#include "generators.hpp"

namespace cholfact::bench {

Problem load_problem(const std::string& matrix, const std::string& ordering) {
  const bool is_file = std::filesystem::exists(matrix) || matrix.find(':') == std::string::npos;
  Problem problem{is_file ? read_matrix(matrix) : matrices::generate(matrix), {}};
  if (!std::filesystem::exists(ordering)) {
    const Options best{.permutation = {}, .ordering_effort = OrderingEffort::best};
    AnalysisRun run(best);
    const Analysis analysis = analyse_pattern(problem.a, best, run);
    std::ofstream file(ordering);
    for (const Index row : analysis.tree.permutation) file << row << '\n';
  }
  problem.options.ordering = Ordering::given;
  problem.options.permutation = read_permutation(ordering, problem.a.n);
  return problem;
}

}  // namespace cholfact::bench
