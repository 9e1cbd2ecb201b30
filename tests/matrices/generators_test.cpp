#include "generators.hpp"

#include <cmath>
#include <numbers>
#include <sstream>

#include "mesh.hpp"
#include "networks.hpp"
#include "support/expectations.hpp"
#include "support/scratch.hpp"

namespace cholfact::test {
namespace {

using matrices::generate;

TEST(Generators, SolidsMatchAnIndependentImplementation) {
  for (const auto& [spec, n, entries, logdet] :
       {std::tuple{"solid:2,2,2", 300, 8124, -62.3079801668},
        {"solid:4,3,2", 840, 26592, -21.7784896283},
        {"solid:6,6,6", 6084, 225720, 1898.8034906138}}) {
    const SymmetricMatrix a = generate(spec);
    EXPECT_EQ(a.n, n);
    EXPECT_EQ(a.rows.size(), entries);
    EXPECT_NEAR(factored(a, {}).logdet(), logdet, 1e-9);
  }
}

TEST(Generators, LaplaciansHaveTheirKnownEigenvalues) {
  const auto mode = [](int k) { return 2 - 2 * std::cos(k * std::numbers::pi / 8); };
  double square = 0;
  double cube = 0;
  for (int i = 1; i <= 7; ++i) {
    for (int j = 1; j <= 7; ++j) {
      square += std::log(mode(i) + mode(j));
      for (int k = 1; k <= 7; ++k) cube += std::log(mode(i) + mode(j) + mode(k));
    }
  }
  EXPECT_NEAR(factored(generate("laplace2d:7"), {}).logdet(), square, 1e-11);
  EXPECT_NEAR(factored(generate("laplace3d:7"), {}).logdet(), cube, 1e-11);
}

TEST(Generators, NetworksOfAnySizeAreLaplaciansPlusTheIdentity) {
  for (const matrices::NetworkKind& kind : matrices::network_kinds()) {
    for (const char* size : {":1", ":2", ":37", ":1000"}) {
      const std::string spec = std::string(kind.name) + size;
      const SymmetricMatrix a = generate(spec);
      const DenseMatrix ones{a.n, 1, std::vector<Scalar>(a.n, 1)};
      EXPECT_GT(a.n, 0) << spec;
      EXPECT_EQ(multiply(a, ones).values, ones.values) << spec;
    }
  }
}

TEST(Generators, NetworksHaveTheirStatedShapes) {
  EXPECT_EQ(generate("cameras:100").column_start[3], 6 + 3 * 5 * 9);
  EXPECT_EQ(generate("horizon:3").rows.size(), 3 * 300 + 2 * 24 * 24);
  EXPECT_EQ(generate("cables:80").rows.size(), 80 + 12 + 72);
  EXPECT_EQ(generate("groups:400").rows.size(), 403 + 2 * 19 * 20 + 400);
}

TEST(Generators, BadSpecsAreRefused) {
  for (const char* spec : {"", "cube:3", "laplace2d", "laplace2d:0", "laplace3d:2x", "solid:1,2",
                           "solid:1,2,3,4", "solid:1,-2,3", "mesh:", "cameras:0", "roads:3,3"}) {
    EXPECT_THROW(generate(spec), matrices::BadSpec) << spec;
  }
  for (const char* spec : {"laplace3d:2000", "horizon:100000000"}) {
    EXPECT_TRUE(fails_with(ErrorKind::resource, "limit", [&] { generate(spec); }));
  }
}

/// The box as Gmsh would save it: shifted, with sparse node tags and an element that is no solid.
std::string box_as_gmsh(bool version4) {
  const matrices::Mesh mesh = matrices::box_mesh({2, 2, 2});
  std::ostringstream out;
  out << "$MeshFormat\n" << (version4 ? "4.1" : "2.2") << " 0 8\n$EndMeshFormat\n$Nodes\n";
  out << (version4 ? "1 27 10 270\n3 1 0 27\n" : "27\n");
  for (int p = 0; version4 && p < 27; ++p) out << 10 * (p + 1) << '\n';
  for (int p = 0; p < 27; ++p) {
    if (!version4) out << 10 * (p + 1) << ' ';
    out << mesh.points[p][0] - 5 << ' ' << mesh.points[p][1] << ' ' << mesh.points[p][2] << "\r\n";
  }
  out << "$EndNodes\n$Elements\n"
      << (version4 ? "2 49 1 49\n2 1 2 1\n1 10 20 40\n3 1 4 48\n" : "49\n1 2 2 0 1 10 20 40\n");
  for (const matrices::Tetrahedron& corners : mesh.tetrahedra) {
    out << (version4 ? "2" : "2 4 2 0 1");
    for (const Index corner : corners) out << ' ' << 10 * (corner + 1);
    out << '\n';
  }
  return out.str() + "$EndElements\n";
}

TEST(Generators, AMeshOfTheBoxGivesTheSolid) {
  const Scratch scratch;
  for (const bool version4 : {false, true}) {
    const SymmetricMatrix a = generate("mesh:" + scratch.file(box_as_gmsh(version4)));
    EXPECT_EQ(a.rows.size(), 8124);
    EXPECT_NEAR(factored(a, {}).logdet(), -62.3079801668, 1e-9);
  }
}

std::string one_tetrahedron(const std::string& last_node) {
  return "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n4\n1 0 0 0\n2 1 1 0\n3 2 0 0\n" +
         last_node + "\n$EndNodes\n$Elements\n1\n1 4 0 1 2 3 4\n$EndElements\n";
}

TEST(Generators, APointedEndIsClampedUpToAWholeFace) {
  const Scratch scratch;
  const SymmetricMatrix a = generate("mesh:" + scratch.file(one_tetrahedron("4 9 0 1")));
  EXPECT_EQ(a.n, 12);
  EXPECT_TRUE(solves(factored(a, {}), a));
}

TEST(Generators, BadMeshesAreRefused) {
  const Scratch scratch;
  for (const auto& bad : std::vector<std::pair<std::string, std::string>>{
           {"solid", "not a Gmsh mesh"},
           {"$MeshFormat\n4.1 1 8\n", "binary"},
           {"$MeshFormat\n4 0 8\n", "4.1 or 2.2"},
           {"$MeshFormat\n2.2 0 8\n$EndMeshFormat\n", "no tetrahedra"},
           {box_as_gmsh(true).substr(0, 300), "cut short"},
           {one_tetrahedron("5 9 0 1"), "node 4"},
           {one_tetrahedron("4 9 0 0"), "without volume"}}) {
    EXPECT_TRUE(fails_with(ErrorKind::bad_input, bad.second,
                           [&] { generate("mesh:" + scratch.file(bad.first)); }));
  }
}

}  // namespace
}  // namespace cholfact::test
