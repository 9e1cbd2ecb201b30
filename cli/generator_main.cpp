#include <iostream>
#include <string>
#include <vector>

#include "cholfact/files.hpp"
#include "exit_status.hpp"
#include "generators.hpp"
#include "output.hpp"

namespace {

constexpr const char* usage = R"(Usage: cholfact-gen SPEC OUT.mtx
Writes a generated symmetric positive definite matrix. SPEC is one of:
  laplace2d:N     the 5-point Laplacian on N x N points
  laplace3d:N     the 7-point Laplacian on N x N x N points
  solid:NX,NY,NZ  linear elasticity on a box of cubes, cut into ten-node tetrahedra
  mesh:FILE.msh   the same on a tetrahedral Gmsh mesh
OUT.mtx may be - for standard output.
)";

}  // namespace

int main(int argc, char** argv) {
  using cholfact::cli::ExitStatus;
  return cholfact::cli::run_program("cholfact-gen", [&] {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() == 1 && (arguments[0] == "--help" || arguments[0] == "-h")) {
      std::cout << usage;
      return ExitStatus::success;
    }
    if (arguments.size() != 2) {
      std::cerr << usage;
      return ExitStatus::usage;
    }
    if (arguments[1] != "-") cholfact::cli::check_writable(arguments[1]);
    try {
      const cholfact::SymmetricMatrix a = cholfact::matrices::generate(arguments[0]);
      cholfact::cli::write_whole(arguments[1], [&] { cholfact::write_matrix(arguments[1], a); });
    } catch (const cholfact::matrices::BadSpec& error) {
      std::cerr << "cholfact-gen: " << error.what() << '\n';
      return ExitStatus::usage;
    }
    return ExitStatus::success;
  });
}
