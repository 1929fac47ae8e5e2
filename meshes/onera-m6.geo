// The ONERA M6 wing in a half ball of radius 10 m: x along the chord, y along the span, z up. The tip is flat.
//   gmsh -3 onera-m6.geo                          about 23,000 vertices
//   gmsh -3 onera-m6.geo -setnumber fineness 2.62 about 358,000
DefineConstant[fineness = 1];
root_chord = 0.8059;  span = 1.1963;  taper = 0.562;  sweep = Pi / 6;  radius = 10;

// The half thickness of the ONERA D section at s = r^2 is r (1 - s) times this polynomial in r. It is a fit, to
// 0.0003 chords, to the table with a sharp trailing edge in geoGen (Apache-2.0, copyright 2020 University of Liege).
fit[] = {0.145935, 1.193779, -15.065527, 76.900331, -217.701528, 369.345788, -372.255897, 204.825546, -47.253652};

n = 60;
For end In {0 : 1}
  y = end * span;  chord = root_chord * (1 - end * (1 - taper));  first = 1000 * (end + 1);
  For i In {0 : 2 * n - 1}  // From the trailing edge over the top to the nose, and back below.
    r = Cos(Pi * i / (2 * n));  sum = 0;
    For k In {0 : #fit[] - 1}
      sum += fit[k] * Abs(r)^k;
    EndFor
    Point(first + i) = {y * Tan(sweep) + r^2 * chord, y, r * (1 - r^2) * sum * chord};
  EndFor
  Spline(1 + 2 * end) = {first : first + n};
  Spline(2 + 2 * end) = {first + n : first + 2 * n - 1, first};
EndFor
Line(5) = {1000 + n, 2000 + n};  Line(6) = {1000, 2000};  // The leading and trailing edges.
Curve Loop(1) = {1, 5, -3, -6};  Surface(1) = {1};
Curve Loop(2) = {2, 6, -4, -5};  Surface(2) = {2};
Curve Loop(3) = {3, 4};  Plane Surface(3) = {3};

Point(1) = {0.5, 0, 0};  Point(2) = {0.5, radius, 0};
For i In {0 : 3}
  Point(10 + i) = {0.5 + radius * Cos(i * Pi / 2), 0, radius * Sin(i * Pi / 2)};
  Circle(20 + i) = {10 + i, 1, 2};
EndFor
For i In {0 : 3}
  Circle(10 + i) = {10 + i, 1, 10 + (i + 1) % 4};
  Curve Loop(10 + i) = {10 + i, 20 + (i + 1) % 4, -(20 + i)};
  Surface(10 + i) = {10 + i} In Sphere {1};
EndFor
Curve Loop(20) = {10 : 13};  Curve Loop(21) = {1, 2};  Plane Surface(20) = {20, 21};
Surface Loop(1) = {1 : 3, 10 : 13, 20};  Volume(1) = {1};

// Cells grow with the distance from the leading edge, from the other edges, and from the wing.
Field[1] = Distance;  Field[1].CurvesList = {5};  Field[1].NumPointsPerCurve = 1500;
Field[2] = Distance;  Field[2].CurvesList = {3, 4, 6};  Field[2].NumPointsPerCurve = 800;
Field[3] = Distance;  Field[3].SurfacesList = {1, 2};  Field[3].NumPointsPerCurve = 150;
Field[4] = MathEval;
Field[4].F = Sprintf("Min(0.004 + 0.24 * F1, Min(0.01 + 0.24 * F2, 0.023 + 0.19 * F3)) / %g", fineness);
Background Field = 4;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.Algorithm3D = 10;  // HXT
Mesh.Binary = 1;

Physical Volume("air") = {1};
Physical Surface("wing") = {1 : 3};
Physical Surface("farfield") = {10 : 13};
Physical Surface("symmetry") = {20};
