#include "generators.hpp"

#include <charconv>
#include <cmath>
#include <limits>

#include "cholfact/error.hpp"
#include "elasticity.hpp"
#include "networks.hpp"

namespace cholfact::matrices {
namespace {

/// The Laplacian on a grid with `side` interior points along each dimension.
SymmetricMatrix laplacian(Index side, int dimensions) {
  SymmetricMatrix a;
  a.n = 1;
  for (int d = 0; d < dimensions; ++d) a.n *= side;
  for (Index point = 0; point < a.n; ++point) {
    a.rows.push_back(point);
    a.values.push_back(2 * dimensions);
    for (Index d = 0, step = 1; d < dimensions; ++d, step *= side) {
      if (point / step % side == side - 1) continue;
      a.rows.push_back(point + step);
      a.values.push_back(-1);
    }
    a.column_start.push_back(std::ssize(a.rows));
  }
  return a;
}

/// Parses `count` positive numbers with commas between them.
std::vector<Index> parse_sizes(const std::string& spec, std::string_view list, int count) {
  std::vector<Index> sizes(count);
  for (int i = 0; i < count; ++i) {
    const auto result = std::from_chars(list.data(), list.data() + list.size(), sizes[i]);
    list.remove_prefix(result.ptr - list.data());
    const bool last = i == count - 1;
    if (result.ec != std::errc{} || sizes[i] < 1 ||
        !(last ? list.empty() : list.starts_with(','))) {
      throw BadSpec("'" + spec + "' needs " +
                    (count == 1 ? "a positive whole number" : "three positive whole numbers") +
                    " after the colon");
    }
    if (!last) list.remove_prefix(1);
  }
  return sizes;
}

void check_order(const std::string& spec, double rows) {
  if (rows >= std::numeric_limits<Index>::max()) {
    throw Error(ErrorKind::resource, "'" + spec + "' passes the limit of 2^31 - 2 rows");
  }
}

}  // namespace

SymmetricMatrix generate(const std::string& spec) {
  const std::size_t colon = spec.find(':');
  const std::string kind = spec.substr(0, colon);
  const std::string rest = colon == std::string::npos ? "" : spec.substr(colon + 1);
  if (kind == "laplace2d" || kind == "laplace3d") {
    const Index side = parse_sizes(spec, rest, 1)[0];
    const int dimensions = kind == "laplace2d" ? 2 : 3;
    check_order(spec, std::pow(side, dimensions));
    return laplacian(side, dimensions);
  }
  if (kind == "solid") {
    const std::vector<Index> cubes = parse_sizes(spec, rest, 3);
    check_order(spec, 3 * (2.0 * cubes[0] + 1) * (2.0 * cubes[1] + 1) * (2.0 * cubes[2] + 1));
    return elasticity(box_mesh({cubes[0], cubes[1], cubes[2]}));
  }
  if (kind == "mesh" && !rest.empty()) return elasticity(read_gmsh(rest));
  std::string networks;
  for (const auto& [name, rows_per_size, build] : network_kinds()) {
    networks.append(name).append(":N, ");
    if (kind != name) continue;
    const Index size = parse_sizes(spec, rest, 1)[0];
    check_order(spec, 1.0 * size * rows_per_size);
    return build(size);
  }
  throw BadSpec("'" + spec + "' is not laplace2d:N, laplace3d:N, " + networks +
                "solid:NX,NY,NZ or mesh:FILE.msh");
}

}  // namespace cholfact::matrices
