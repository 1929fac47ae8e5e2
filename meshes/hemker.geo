// Hemker's problem: [-3, 9] x [-3, 3] less the unit disc. Layers leave the disc at (0, 1) and (0, -1);
// a strip of quadrilaterals follows each one, and triangles fill the rest.
//   gmsh -2 hemker.geo
coarse = 0.5;  fine = 0.012;
start = 0.7;  half_width = 0.14;  // Of the strips.

Point(1) = {0, 0, 0};
Point(2) = {1, 0, 0, 0.12};  Point(3) = {0, 1, 0, fine};  Point(4) = {-1, 0, 0, 0.08};  Point(5) = {0, -1, 0, fine};
Circle(1) = {2, 1, 3};  Circle(2) = {3, 1, 4};  Circle(3) = {4, 1, 5};  Circle(4) = {5, 1, 2};

For i In {1 : 2}
  y = 3 - 2 * i;  n = 10 * i;
  Point(n) = {start, y - half_width, 0};      Point(n + 1) = {9, y - half_width, 0};
  Point(n + 2) = {9, y + half_width, 0};      Point(n + 3) = {start, y + half_width, 0};
  Line(n) = {n, n + 1};  Line(n + 1) = {n + 1, n + 2};  Line(n + 2) = {n + 3, n + 2};  Line(n + 3) = {n, n + 3};
  Curve Loop(n) = {n, n + 1, -(n + 2), -(n + 3)};
  Plane Surface(n) = {n};
  Transfinite Curve{n, n + 2} = 41 Using Progression 1.06;
  Transfinite Curve{n + 1, n + 3} = 17;
  Transfinite Surface{n};
  Recombine Surface{n};
EndFor

Point(30) = {-3, -3, 0};  Point(31) = {9, -3, 0};  Point(32) = {9, 3, 0};  Point(33) = {-3, 3, 0};
Line(30) = {30, 31};  Line(31) = {31, 21};  Line(32) = {22, 11};  Line(33) = {12, 32};  Line(34) = {32, 33};  Line(35) = {33, 30};
Curve Loop(1) = {30, 31, -20, 23, 22, 32, -10, 13, 12, 33, 34, 35};
Curve Loop(2) = {1 : 4};
Plane Surface(1) = {1, 2};

// Small triangles from the disc to the start of each strip.
Field[1] = MathEval;
Field[1].F = Sprintf("%g + 0.25 * Sqrt(Max(Abs(x - 0.3) - 0.4, 0)^2 + (Abs(y) - 1)^2)", fine);
Background Field = 1;
Mesh.MeshSizeMax = coarse;
Mesh.MeshSizeExtendFromBoundary = 0;

Physical Surface("fluid") = {1, 10, 20};
Physical Curve("inlet") = {35};
Physical Curve("cylinder") = {1 : 4};
