// A flat copper bar with a bolt hole in its middle, in millimetres.
SetFactory("OpenCASCADE");

length = 200;  width = 30;  thickness = 5;  radius = 7;

Box(1) = {0, -width / 2, 0, length, width, thickness};
Cylinder(2) = {length / 2, 0, 0, 0, 0, thickness, radius};
BooleanDifference(3) = {Volume{1}; Delete;}{Volume{2}; Delete;};

e = 0.5;
Physical Volume("copper") = {3};
Physical Surface("left") = Surface In BoundingBox{-e, -width, -e, e, width, thickness + e};
Physical Surface("right") = Surface In BoundingBox{length - e, -width, -e, length + e, width, thickness + e};

MeshSize{Point{:}} = 7;
MeshSize{Point In BoundingBox{e, -width, -e, length - e, width, thickness + e}} = 1.5;
