// A quarter of a power module, in millimetres: a die on a copper-clad ceramic on a base plate.
// The three parts are meshed apart, and their meshes do not match.
//   gmsh -3 power-module.geo

// A square of `side` from the origin at height `z`, with `cells` along each edge, which shrink outward by `shrink`.
Macro Square
  p = newp;
  Point(p) = {0, 0, z};  Point(p + 1) = {side, 0, z};  Point(p + 2) = {side, side, z};  Point(p + 3) = {0, side, z};
  c = newc;
  Line(c) = {p, p + 1};  Line(c + 1) = {p + 1, p + 2};  Line(c + 2) = {p + 3, p + 2};  Line(c + 3) = {p, p + 3};
  loop = newll;  Curve Loop(loop) = {c, c + 1, -c - 2, -c - 3};
  square = news;  Plane Surface(square) = {loop};
  Transfinite Curve{c : c + 3} = cells + 1 Using Progression shrink;
  Transfinite Surface{square};
  Recombine Surface{square};
Return
Geometry.AutoCoherence = 0;

side = 20;  z = 0;  cells = 9;  shrink = 1.15;
Call Square;
Physical Surface("case") = {square};
base() = Extrude{0, 0, 3}{Surface{square}; Layers{2}; Recombine;};

side = 10;  z = 3;  cells = 10;  shrink = 1;
Call Square;
lower() = Extrude{0, 0, 0.3}{Surface{square}; Layers{1}; Recombine;};
ceramic() = Extrude{0, 0, 0.38}{Surface{lower(0)}; Layers{2}; Recombine;};
upper() = Extrude{0, 0, 0.3}{Surface{ceramic(0)}; Layers{1}; Recombine;};

// In a microsecond the heat goes 9 micrometres into silicon, so the layers thin towards the junction.
side = 5;  z = 3.98;  cells = 4;  shrink = 0.7;
Call Square;
die() = Extrude{0, 0, 0.2}{Surface{square}; Layers{{1, 1, 1, 1, 1, 1}, {0.5, 0.75, 0.88, 0.95, 0.98, 1}}; Recombine;};

Physical Surface("junction") = {die(0)};
Physical Volume("die") = {die(1)};
Physical Volume("upper copper") = {upper(1)};
Physical Volume("ceramic") = {ceramic(1)};
Physical Volume("lower copper") = {lower(1)};
Physical Volume("base") = {base(1)};
