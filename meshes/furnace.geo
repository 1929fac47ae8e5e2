// A heater and a load, each 40 across, in a tube furnace whose bore is 200, in millimetres. The cavity is not meshed.
//   gmsh -2 -order 2 furnace.geo
SetFactory("OpenCASCADE");

Circle(1) = {-40, 0, 0, 20};
Circle(2) = {40, 0, 0, 20};
Circle(3) = {0, 0, 0, 100};
Circle(4) = {0, 0, 0, 120};
For i In {1 : 4}
  Curve Loop(i) = {i};
EndFor
Plane Surface(1) = {1};
Plane Surface(2) = {2};
Plane Surface(3) = {4, 3};

Physical Surface("heater") = {1};
Physical Surface("load") = {2};
Physical Surface("tube") = {3};
Physical Curve("heater skin") = {1};
Physical Curve("load skin") = {2};
Physical Curve("bore") = {3};
Physical Curve("jacket") = {4};

MeshSize{1, 2} = 3.5;
MeshSize{3, 4} = 12;
