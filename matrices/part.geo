// The benchmark's `part`: a bearing housing. A flange with four bolt holes carries a block with a
// stepped bore, a lubrication hole and two ribs. The flange's back, at x = 0, is the clamped face.
//
//   gmsh -3 part.geo -o part.msh          the benchmark's size
//   gmsh -3 part.geo -clscale 4 -o ...    a small one

SetFactory("OpenCASCADE");

Box(1) = {0, -60, -50, 22, 120, 100};    // flange
Box(2) = {22, -38, -34, 38, 76, 68};     // block
Cylinder(3) = {60, 0, 0, 44, 0, 0, 32};  // boss
Box(4) = {22, -56, -7, 30, 112, 14};     // ribs
BooleanUnion(5) = {Volume{1}; Delete;}{Volume{2:4}; Delete;};

Cylinder(10) = {-1, 0, 0, 106, 0, 0, 11};  // bore
Cylinder(11) = {88, 0, 0, 17, 0, 0, 20};   // bearing seat
Cylinder(12) = {42, 0, 0, 0, 0, 40, 4};    // lubrication hole
Cylinder(13) = {-1, -49, -39, 24, 0, 0, 6};
Cylinder(14) = {-1, -49, 39, 24, 0, 0, 6};
Cylinder(15) = {-1, 49, -39, 24, 0, 0, 6};
Cylinder(16) = {-1, 49, 39, 24, 0, 0, 6};
BooleanDifference(20) = {Volume{5}; Delete;}{Volume{10:16}; Delete;};

Physical Volume("part") = {20};
Mesh.MeshSizeMax = 2.23;
