// A unit cell of a square array of fibres that fill half of it. The cell is cut off-centre, so that no side is a
// line of symmetry, and opposite sides are meshed differently.
//   gmsh -2 -order 2 composite.geo
SetFactory("OpenCASCADE");

Disk(1) = {0.55, 0.45, 0, Sqrt(0.5 / Pi)};
Rectangle(3) = {0, 0, 0, 1, 1};
BooleanDifference(2) = {Surface{3}; Delete;}{Surface{1};};
BooleanFragments{Surface{1, 2}; Delete;}{}

e = 1e-3;
Physical Surface("fibre") = {1};
Physical Surface("matrix") = {2};
Physical Curve("left") = Curve In BoundingBox{-e, -e, -e, e, 1 + e, e};
Physical Curve("right") = Curve In BoundingBox{1 - e, -e, -e, 1 + e, 1 + e, e};
Physical Curve("bottom") = Curve In BoundingBox{-e, -e, -e, 1 + e, e, e};
Physical Curve("top") = Curve In BoundingBox{-e, 1 - e, -e, 1 + e, 1 + e, e};

Mesh.MeshSizeMax = 0.08;
MeshSize{Point In BoundingBox{1 - e, -e, -e, 1 + e, e, e}} = 0.04;
