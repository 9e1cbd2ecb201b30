#pragma once

#include "cholfact/matrix.hpp"
#include "mesh.hpp"

namespace cholfact::matrices {

enum class Support { clamped, free };

/// The stiffness matrix of the mesh with a node added on each edge, in full 3 x 3 blocks.
///
/// Unless it is free, the low end in x is clamped, and its nodes are left out. That end is the
/// plane of the lowest x or, where no face lies in it, the thinnest slab from there that holds a
/// whole face.
SymmetricMatrix elasticity(const Mesh& mesh, Support support = Support::clamped);

}  // namespace cholfact::matrices
