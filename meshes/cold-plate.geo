// An aluminium cold plate with the water in its U-shaped bore, in millimetres. A heater lies on its top face.
SetFactory("OpenCASCADE");

DefineConstant[size = 1.3];  // Of the cells in the water.
length = 100;  width = 60;   thickness = 12;
radius = 3;    leg = 70;     bend = 15;
heater = 40;   heater_start = 25;

Box(1) = {0, -width / 2, -thickness / 2, length, width, thickness};
Torus(2) = {leg, 0, 0, bend, radius, Pi};
Rotate{{0, 0, 1}, {leg, 0, 0}, -Pi / 2}{Volume{2};}
Cylinder(3) = {0, -bend, 0, leg, 0, 0, radius};
Cylinder(4) = {0, bend, 0, leg, 0, 0, radius};
Rectangle(100) = {heater_start, -heater / 2, thickness / 2, heater, heater};
BooleanFragments{Volume{1 : 4}; Delete;}{Surface{100}; Delete;}

e = 0.5;
water() = Volume In BoundingBox{-e, -width / 2, -radius - e, length, width / 2, radius + e};
metal() = Volume{:};
metal() -= water();

Physical Volume("water") = {water()};
Physical Volume("plate") = {metal()};
Physical Surface("heater") = {100};
Physical Surface("in") = Surface In BoundingBox{-e, -bend - radius - e, -radius - e, e, -bend + radius + e, radius + e};
Physical Surface("out") = Surface In BoundingBox{-e, bend - radius - e, -radius - e, e, bend + radius + e, radius + e};

MeshSize{Point{:}} = 6 * size;
MeshSize{PointsOf{Volume{water()};}} = size;
