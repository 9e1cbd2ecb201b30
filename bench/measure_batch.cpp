// Times a batch of one contender: its analysis, a refactorization, and a solve for one vector each.

#include <iostream>
#include <nlohmann/json.hpp>

#include "batch_contender.hpp"
#include "exit_status.hpp"
#include "generators.hpp"
#include "gpu_copies.hpp"

namespace cholfact::bench {
namespace {

/// Member m is A times m + 1, and all have the same b.
nlohmann::ordered_json time_batch(const SymmetricMatrix& a, Index size, int repeat) {
  std::vector<Scalar> values;
  for (Index m = 0; m < size; ++m) {
    for (const Scalar value : a.values) values.push_back(value * (m + 1));
  }
  std::vector<Scalar> vectors(Count{a.n} * size, 1);
  GpuCopies copies;
  const auto on_gpu = [&](const std::vector<Scalar>& given) {
    auto* const place = copies.allocate<Scalar>(given.size());
    copies.upload(given, place);
    return place;
  };
  const BatchArrays arrays{size, on_gpu(values), on_gpu(vectors), on_gpu(vectors)};
  const auto warm_ms = [](int runs, const auto& work) {
    work();
    return cli::median_ms(runs, work);
  };
  std::unique_ptr<BatchContender> batch;
  BatchArrays one = arrays;
  one.size = 1;
  nlohmann::ordered_json row{{"analyse_one_ms", warm_ms(3, [&] { batch = analyse_batch(a, one); })},
                             {"analyse_ms", warm_ms(3, [&] { batch = analyse_batch(a, arrays); })}};
  row["refactor_ms"] = warm_ms(repeat, [&] { batch->factor(); });
  row["solve_ms"] = warm_ms(repeat, [&] { batch->solve(); });
  copies.download(arrays.x, vectors);
  double error = 0;
  for (Index m = 0; m < size; ++m) {
    DenseMatrix x{a.n, 1, {&vectors[Count{m} * a.n], &vectors[Count{m} * a.n] + a.n}};
    for (Scalar& value : x.values) value *= m + 1;
    const double own = backward_error(a, x, {a.n, 1, std::vector<Scalar>(a.n, 1)});
    if (!(own <= error)) error = std::isnan(own) ? HUGE_VAL : own;
  }
  row["backward_error"] = error;
  return row;
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  return cli::run_program(argv[0], [&] {
    if (argc != 4 || std::stoi(argv[2]) < 1 || std::stoi(argv[3]) < 1) {
      std::cerr << "Usage: " << argv[0] << " SPEC MEMBERS REPEAT\n";
      return cli::ExitStatus::usage;
    }
    std::cout << bench::time_batch(matrices::generate(argv[1]), std::stoi(argv[2]),
                                   std::stoi(argv[3]))
              << '\n';
    return cli::ExitStatus::success;
  });
}
