// Times a contender's selected inverse, or its Schur complement onto the last rows, beside its
// refactorization. Copies to and from a GPU that the benchmark makes are left out.

#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "contender.hpp"
#include "exit_status.hpp"
#include "generators.hpp"
#include "process.hpp"
#include "stopwatch.hpp"

namespace cholfact::bench {
namespace {

using Row = nlohmann::ordered_json;

class Timer {
 public:
  Timer(Contender& contender, int repeat) : contender_(contender), repeat_(repeat) {}

  template <class Work>
  double once(const Work& work) const {
    contender_.synchronize();
    const double before = contender_.copy_seconds();
    const double seconds = cli::seconds_of([&] {
      work();
      contender_.synchronize();
    });
    return 1e3 * (seconds - contender_.copy_seconds() + before);
  }

  /// That of the runs after the first, if there are any.
  template <class Work>
  double median(const Work& work) const {
    const double first = once(work);
    std::vector<double> times(repeat_);
    for (double& each : times) each = once(work);
    return times.empty() ? first : cli::median(times);
  }

 private:
  Contender& contender_;
  int repeat_;
};

Row time_inverse(Contender& contender, const SymmetricMatrix& a, const Timer& timer) {
  contender.analyse(a);
  contender.factor(a);
  const double refactor = timer.median([&] { contender.factor(a); });
  std::vector<Scalar> z = a.values;
  const Count before = cli::peak_bytes();
  const double inverse = timer.median([&] { contender.invert(a, z); });
  long double trace = 0;
  for (Index j = 0; j < a.n; ++j) {
    for (Count p = a.column_start[j]; p < a.column_start[j + 1]; ++p)
      trace += (a.rows[p] == j ? 1.0L : 2.0L) * a.values[p] * z[p];
  }
  return {{"refactor_ms", refactor},
          {"inverse_ms", inverse},
          {"trace_error", std::abs(static_cast<double>(trace / a.n - 1))},
          {"host_growth", static_cast<double>(cli::peak_bytes()) / static_cast<double>(before)}};
}

Row time_complement(Contender& contender, const SymmetricMatrix& a, Index count,
                    const Timer& timer) {
  std::vector<Index> rows(count);
  std::iota(rows.begin(), rows.end(), a.n - count);
  contender.keep(rows);
  const double analyse = timer.once([&] { contender.analyse(a); });
  DenseMatrix s{count, count, std::vector<Scalar>(Count{count} * count)};
  const double schur = timer.median([&] {
    contender.factor(a);
    contender.complement(s);
  });
  double trace = 0;
  for (Count i = 0; i < count; ++i) trace += s.values[i * count + i];
  return {{"analyse_ms", analyse}, {"schur_ms", schur}, {"trace", trace}};
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  std::unique_ptr<bench::Contender> contender;
  return cli::run_program(argv[0], [&] {
    if (argc < 3 || argc > 4) {
      std::cerr << "Usage: " << argv[0] << " SPEC REPEAT [SCHUR_ROWS]\n";
      return cli::ExitStatus::usage;
    }
    contender = bench::make_contender(MatrixType::spd);
    SymmetricMatrix a;
    contender->on_leader([&] { a = matrices::generate(argv[1]); });
    const bench::Timer timer(*contender, std::stoi(argv[2]));
    bench::Row row = argc == 3 ? bench::time_inverse(*contender, a, timer)
                               : bench::time_complement(*contender, a, std::stoi(argv[3]), timer);
    row["solver"] = contender->describe();
    contender->on_leader([&] { std::cout << row << '\n'; });
    return cli::ExitStatus::success;
  });
}
