#include <array>
#include <charconv>

#include "cholfact/files.hpp"
#include "support/checks.hpp"
#include "support/float_environment.hpp"
#include "support/output_file.hpp"

namespace cholfact {
namespace {

/// Writes the numbers on one line, each with the fewest digits that read back exactly.
template <class... Numbers>
void write_line(OutputFile& file, Numbers... numbers) {
  constexpr std::size_t longest_number = 31;
  std::array<char, (longest_number + 1) * sizeof...(Numbers)> line{};
  char* end = line.data();
  ((end = std::to_chars(end, end + longest_number, numbers).ptr, *end++ = ' '), ...);
  end[-1] = '\n';
  file.write({line.data(), end});
}

}  // namespace

void write_matrix(const std::string& path, const SymmetricMatrix& a) {
  check_matrix(a);
  const FloatEnvironment environment;
  OutputFile file(path);
  file.write("%%MatrixMarket matrix coordinate real symmetric\n");
  write_line(file, a.n, a.n, a.rows.size());
  for (Index j = 0; j < a.n; ++j) {
    for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p) {
      write_line(file, a.rows[p] + 1, j + 1, a.values[p]);
    }
  }
  file.commit();
}

void write_vectors(const std::string& path, const DenseMatrix& x) {
  check_vectors(x, x.rows);
  const FloatEnvironment environment;
  OutputFile file(path);
  file.write("%%MatrixMarket matrix array real general\n");
  write_line(file, x.rows, x.columns);
  for (const Scalar value : x.values) write_line(file, value);
  file.commit();
}

}  // namespace cholfact
