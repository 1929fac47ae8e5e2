// A quarter of a tube of diameter 1 and length 2.5 along z, in prisms.
//   gmsh -3 graetz.geo
radius = 0.5;  length = 2.5;

Point(1) = {0, 0, 0, 0.07};  Point(2) = {radius, 0, 0, 0.05};  Point(3) = {0, radius, 0, 0.05};
Line(1) = {1, 2};  Circle(2) = {2, 1, 3};  Line(3) = {3, 1};
Curve Loop(1) = {1 : 3};
Plane Surface(1) = {1};

// The layers are thinnest at the inlet, where the wall's temperature jumps.
tube() = Extrude {0, 0, length} {Surface{1}; Layers{{5, 8, 6, 12}, {0.04, 0.2, 0.4, 1}}; Recombine;};

Physical Volume("fluid") = {tube(1)};
Physical Surface("inlet") = {1};
Physical Surface("outlet") = {tube(0)};
Physical Surface("wall") = {tube(3)};
