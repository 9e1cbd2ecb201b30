// Times saving and loading a factor, beside a plain write and a plain read of as many bytes.

#include <fcntl.h>

#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cholfact/cholfact.hpp"
#include "exit_status.hpp"
#include "generators.hpp"
#include "process.hpp"
#include "stopwatch.hpp"
#include "support/arithmetic.hpp"
#include "support/buffer.hpp"
#include "support/descriptor.hpp"
#include "support/text.hpp"

namespace cholfact::bench {
namespace {

template <class Work>
double ms_of(const Work& work) {
  return 1e3 * cli::seconds_of(work);
}

/// The file is read from the page cache, into memory as fresh as a factor's.
void time_plain(const std::string& path, Count size, nlohmann::ordered_json& row) {
  const Buffer memory(size / scalar_bytes + 1, "the bytes of a file");
  char* const bytes = reinterpret_cast<char*>(memory.data());
  bool is_done = true;
  row["read_ms"] = ms_of([&] { is_done &= Descriptor(path, O_RDONLY).read(bytes, size) == size; });
  std::filesystem::remove(path);
  const Descriptor file(path, O_WRONLY | O_CREAT);
  const double written = ms_of([&] { is_done &= file.write({bytes, bytes + size}); });
  row["write_ms"] = written;
  row["write_and_sync_ms"] = written + ms_of([&] { is_done &= file.sync(); });
  std::filesystem::remove(path);
  if (!is_done) fail(ErrorKind::resource, path, ": cannot be copied");
}

nlohmann::ordered_json time_saving(const std::string& spec, const Options& options,
                                   const std::string& path) {
  const SymmetricMatrix a = matrices::generate(spec);
  Solver solver(options);
  solver.analyse(a);
  solver.factorize(a.values);
  const Count peak = cli::peak_bytes();
  nlohmann::ordered_json row{{"save_ms", ms_of([&] { solver.save(path); })}};
  solver = Solver(options);
  row["load_ms"] = ms_of([&] { solver.load(path); });
  const auto size = static_cast<Count>(std::filesystem::file_size(path));
  row["file_mb"] = size / 1'000'000;
  row["further_mb"] = (cli::peak_bytes() - peak) / 1'000'000;
  const DenseMatrix b{a.n, 1, std::vector<Scalar>(a.n, 1)};
  row["backward_error"] = backward_error(a, solver.solve(b), b);
  solver = Solver();
  time_plain(path, size, row);
  return row;
}

}  // namespace
}  // namespace cholfact::bench

int main(int argc, char** argv) {
  using namespace cholfact;
  return cli::run_program(argv[0], [&] {
    if (argc != 4) {
      std::cerr << "Usage: " << argv[0] << " SPEC cpu|gpu FILE\n";
      return cli::ExitStatus::usage;
    }
    const Options options{.accel = std::string_view(argv[2]) == "gpu" ? Accel::on : Accel::off};
    std::cout << bench::time_saving(argv[1], options, argv[3]) << '\n';
    return cli::ExitStatus::success;
  });
}
