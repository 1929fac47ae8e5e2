// A NACA 0012 of chord 1, with a sharp trailing edge, in a disc of radius 50.
//   gmsh -2 naca0012.geo
n = 100;  radius = 50;
For i In {0 : 2 * n - 1}  // From the trailing edge over the top to the nose, and back below.
  r = Cos(Pi * i / (2 * n));  s = r^2;
  half = 0.6 * (0.2969 * Abs(r) - 0.126 * s - 0.3516 * s^2 + 0.2843 * s^3 - 0.1036 * s^4);
  Point(100 + i) = {s, (i < n) ? half : -half, 0};
EndFor
Spline(1) = {100 : 100 + n};
Spline(2) = {100 + n : 100 + 2 * n - 1, 100};

Point(1) = {0.5, 0, 0};
For i In {0 : 3}
  Point(10 + i) = {0.5 + radius * Cos(i * Pi / 2), radius * Sin(i * Pi / 2), 0};
EndFor
For i In {0 : 3}
  Circle(10 + i) = {10 + i, 1, 10 + (i + 1) % 4};
EndFor
Curve Loop(1) = {10 : 13};  Curve Loop(2) = {1, 2};  Plane Surface(1) = {1, 2};

// Cells grow with the distance from the two edges, and from the surface.
Field[1] = Distance;  Field[1].PointsList = {100, 100 + n};
Field[2] = Distance;  Field[2].CurvesList = {1, 2};  Field[2].NumPointsPerCurve = 300;
Field[3] = MathEval;  Field[3].F = "Min(0.0015 + 0.15 * F1, 0.016 + 0.17 * F2)";
Background Field = 3;
Mesh.MeshSizeExtendFromBoundary = 0;

Physical Surface("air") = {1};
Physical Curve("airfoil") = {1, 2};
Physical Curve("farfield") = {10 : 13};
