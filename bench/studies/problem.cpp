#include "problem.hpp"

#include <filesystem>

#include "cholfact/files.hpp"
#include "generators.hpp"
#include "symbolic/analysis.hpp"

namespace cholfact::bench {

Problem load_problem(const std::string& matrix, const std::string& ordering) {
  const bool is_file = std::filesystem::exists(matrix) || matrix.find(':') == std::string::npos;
  Problem problem{is_file ? read_matrix(matrix) : matrices::generate(matrix), {}};
  if (!std::filesystem::exists(ordering)) {
    const Permutation found = analyse_pattern(problem.a, {}).tree.permutation;
    write_vectors(ordering, {problem.a.n, 1, {found.begin(), found.end()}});
  }
  problem.options.ordering = Ordering::given;
  problem.options.permutation = read_permutation(ordering, problem.a.n);
  return problem;
}

}  // namespace cholfact::bench
