// The roof section of ISO 10211's second reference case, in millimetres.
//   gmsh -2 iso-10211.geo
SetFactory("OpenCASCADE");

Rectangle(1) = {0, 41.5, 0, 500, 6};  // concrete
Rectangle(2) = {0, 36.5, 0, 15, 5};   // wood
Rectangle(11) = {0, 0, 0, 500, 1.5};  // the aluminium's sheet, web and flange
Rectangle(12) = {0, 0, 0, 1.5, 36.5};
Rectangle(13) = {0, 35, 0, 15, 1.5};
BooleanUnion(3) = {Surface{11}; Delete;}{Surface{12, 13}; Delete;};
Rectangle(14) = {0, 0, 0, 500, 41.5};
BooleanDifference(4) = {Surface{14}; Delete;}{Surface{2, 3};};
BooleanFragments{Surface{1 : 4}; Delete;}{}

e = 1e-3;
Physical Surface("concrete") = {1};
Physical Surface("wood") = {2};
Physical Surface("aluminium") = {3};
Physical Surface("insulation") = {4};
Physical Curve("outside") = Curve In BoundingBox{-e, 47.5 - e, -e, 500 + e, 47.5 + e, e};
Physical Curve("inside") = Curve In BoundingBox{-e, -e, -e, 500 + e, e, e};

MeshSize{PointsOf{Surface{:};}} = 12;
MeshSize{Point In BoundingBox{-e, -e, -e, 15 + e, 47.5 + e, e}} = 1.5;
