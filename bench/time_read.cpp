#include <iostream>

#include "cholfact/files.hpp"
#include "exit_status.hpp"
#include "stopwatch.hpp"

int main(int argc, char** argv) {
  using namespace cholfact::cli;
  return run_program("time-read", [&] {
    if (argc != 2) {
      std::cerr
          << "Usage: time-read FILE\nPrints the seconds of reading, the rows and the entries.\n";
      return ExitStatus::usage;
    }
    cholfact::SymmetricMatrix a;
    const double seconds = seconds_of([&] { a = cholfact::read_matrix(argv[1]); });
    std::cout << seconds << ' ' << a.n << ' ' << a.rows.size() << '\n';
    return ExitStatus::success;
  });
}
