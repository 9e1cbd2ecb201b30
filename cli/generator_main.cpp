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
or the Laplacian plus I of a network:
  cameras:N       bundle adjustment, with N points that five cameras each see
  ratings:N       crossed effects, with N raters who each rate six items
  groups:N        a grid of about N points, each in one random group of about 200
  shortcuts:N     a grid of about N points, with a random long edge for every 200
  cables:N        a cubic grid with chains that hang from it, of about N points in all
  roads:N         a sparse planar network of about N points
  horizon:N       optimal control, with N steps of 24 unknowns
  tangle:N        N points and N random edges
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
