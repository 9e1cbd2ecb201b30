// Times one contender on one matrix, and prints a JSON object for suite.py.

#include <filesystem>
#include <future>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "cholfact/files.hpp"
#include "contender.hpp"
#include "exit_status.hpp"
#include "generators.hpp"
#include "process.hpp"
#include "signed.hpp"
#include "stopwatch.hpp"

namespace cholfact::bench {
namespace {

constexpr Index many_columns = 64;

DenseMatrix random_columns(Index rows, Index columns) {
  DenseMatrix result{rows, columns, std::vector<Scalar>(Count{rows} * columns)};
  std::mt19937_64 bits(columns);
  std::uniform_real_distribution<Scalar> uniform(-1, 1);
  for (Scalar& value : result.values) value = uniform(bits);
  return result;
}

DenseMatrix columns_of(const DenseMatrix& all, Index first, Index end) {
  const auto start = [&](Count column) { return all.values.begin() + column * all.rows; };
  return {all.rows, end - first, {start(first), start(end)}};
}

class Measurement {
 public:
  Measurement(Contender& contender, const std::string& spec, MatrixType type, double start_seconds)
      : contender_(contender) {
    const auto load = [&] {
      a_ = std::filesystem::exists(spec) ? read_matrix(spec) : matrices::generate(spec);
      if (type != MatrixType::spd) a_ = matrices::with_signs(a_, matrices::random_signs(a_.n));
    };
    seconds_["start"] = {start_seconds};
    seconds_["read"] = {cli::seconds_of([&] { contender_.on_leader(load); })};
  }

  nlohmann::json run(int repeat, bool solves_many) {
    time("analyse", [&] { contender_.analyse(a_); });
    const DenseMatrix b = multiply(a_, {a_.n, 1, std::vector<Scalar>(a_.n, 1)});
    std::vector<DenseMatrix> solutions(1 + repeat, b);
    for (DenseMatrix& x : solutions) {
      const bool first = &x == &solutions.front();
      time(first ? "factor" : "refactor", [&] { contender_.factor(a_); });
      time(first && repeat > 0 ? warm_up : "solve", [&] { contender_.solve(b, x); });
    }
    const Count peak_bytes = contender_.largest(cli::peak_bytes());
    // Checked afterwards, so that no processor idles between the timed calls.
    check(solutions, b);
    if (solves_many) solve_many(repeat);

    nlohmann::json seconds = medians(seconds_);
    seconds["analyse"] = seconds_["analyse"].front() - contender_.setup_seconds();
    seconds["factor"] = seconds_["factor"].front() + contender_.setup_seconds();
    return {{"about", contender_.describe()},
            {"n", a_.n},
            {"nnz_l", contender_.nnz_l()},
            {"backward_errors", errors_},
            {"same_bits", same_bits_},
            {"seconds", seconds},
            {"setup_seconds", contender_.setup_seconds()},
            {"copy_seconds", medians(copy_seconds_)},
            {"peak_bytes", peak_bytes},
            {"predicted_bytes", contender_.predicted_bytes()},
            {"gpu_bytes", gpu_bytes_},
            {"predicted_gpu_bytes", contender_.predicted_gpu_bytes()}};
  }

 private:
  using Samples = std::map<std::string, std::vector<double>>;
  static constexpr const char* warm_up = "";

  static nlohmann::json medians(const Samples& samples) {
    nlohmann::json result;
    for (const auto& [stage, values] : samples) {
      if (stage != warm_up) result[stage] = cli::median(values);
    }
    return result;
  }

  template <class Work>
  void time(const char* stage, const Work& work) {
    contender_.synchronize();
    const double copied = contender_.copy_seconds();
    seconds_[stage].push_back(cli::seconds_of([&] {
      work();
      contender_.synchronize();
    }));
    copy_seconds_[stage].push_back(contender_.copy_seconds() - copied);
    gpu_bytes_ = std::max(gpu_bytes_, contender_.gpu_bytes());
  }

  void solve_many(int repeat) {
    const DenseMatrix b = random_columns(a_.n, many_columns);
    std::vector<DenseMatrix> solutions(2, b);
    time(warm_up, [&] { contender_.solve(b, solutions.front()); });
    for (int round = 0; round < repeat; ++round) {
      time("solve64", [&] { contender_.solve(b, solutions.back()); });
    }
    check(solutions, b);
  }

  /// A solution with the bits of the first needs no residual.
  void check(const std::vector<DenseMatrix>& solutions, const DenseMatrix& b) {
    constexpr Index columns_per_thread = 4;
    std::vector<std::future<double>> errors;
    for (const DenseMatrix& x : solutions) {
      if (&x != &solutions.front()) {
        if (x.values == solutions.front().values) continue;
        same_bits_ = false;
      }
      for (Index first = 0; first < b.columns; first += columns_per_thread) {
        errors.push_back(std::async(std::launch::async, [&, first] {
          const Index end = std::min(first + columns_per_thread, b.columns);
          return backward_error(a_, columns_of(x, first, end), columns_of(b, first, end));
        }));
      }
    }
    for (std::future<double>& error : errors) errors_.push_back(error.get());
  }

  Contender& contender_;
  SymmetricMatrix a_;
  Samples seconds_;
  Samples copy_seconds_;
  Count gpu_bytes_ = 0;
  std::vector<double> errors_;
  bool same_bits_ = true;
};

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using cholfact::MatrixType;
  using cholfact::cli::ExitStatus;
  // It outlives the message of a failure, since ending it waits for the other ranks.
  std::unique_ptr<cholfact::bench::Contender> contender;
  return cholfact::cli::run_program(argv[0], [&] {
    std::set<std::string> flags(argv + std::min(argc, 3), argv + argc);
    const bool skips_many = flags.erase("--no-solve64") > 0;
    const auto type = flags.erase("--ldl") > 0 ? MatrixType::indefinite : MatrixType::spd;
    if (argc < 3 || !flags.empty() || std::stoi(argv[2]) < (skips_many ? 0 : 1)) {
      std::cerr << "Usage: " << argv[0] << " SPEC|FILE REPEAT [--no-solve64] [--ldl]\n";
      return ExitStatus::usage;
    }
    const double start_seconds =
        cholfact::cli::seconds_of([&] { contender = cholfact::bench::make_contender(type); });
    cholfact::bench::Measurement measurement(*contender, argv[1], type, start_seconds);
    std::cout << measurement.run(std::stoi(argv[2]), !skips_many) << '\n';
    return ExitStatus::success;
  });
}
