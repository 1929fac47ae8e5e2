// A finned aluminium heat sink on a silicon die, in millimetres.
//   gmsh -3 heat-sink.geo
SetFactory("OpenCASCADE");

side = 40;  base = 4;
fins = 8;   thickness = 1.5;  height = 20;
die = 12;   die_height = 1;

Box(1) = {0, 0, 0, side, side, base};
For i In {0 : fins - 1}
  Box(2 + i) = {i * (side - thickness) / (fins - 1), 0, base, thickness, side, height};
EndFor
BooleanUnion(100) = {Volume{1}; Delete;}{Volume{2 : fins + 1}; Delete;};
Box(101) = {(side - die) / 2, (side - die) / 2, -die_height, die, die, die_height};
BooleanFragments{Volume{100, 101}; Delete;}{}  // The two bodies share the faces where they touch.

e = 1e-3;
underside() = Surface In BoundingBox{-e, -e, -die_height - e, side + e, side + e, e};
cooled() = Surface{:};
cooled() -= underside();

Physical Volume("aluminium") = {100};
Physical Volume("die") = {101};
Physical Surface("fins") = {cooled()};  // Everything above the underside.

Mesh.MeshSizeMax = 4;
MeshSize{PointsOf{Volume{101};}} = 1.5;
