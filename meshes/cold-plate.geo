// An aluminium cold plate with the water in its U-shaped bore, in millimetres. A heater lies on its top face.
// The water's cross-section has thin rings at the wall, for the thermal layer, and is swept along the bore.
SetFactory("OpenCASCADE");

DefineConstant[fineness = 1];  // Multiplies the cells along every direction.
length = 100;  width = 60;   thickness = 12;
radius = 3;    leg = 70;     bend = 15;
heater = 40;   heater_start = 25;

rings = Round(3 * fineness);
For i In {0 : rings}
  r = radius * (1 - 0.3 * (2.5^(2 * i / rings) - 1) / (2.5^2 - 1));
  Disk(i + 1) = {0, 0, 0, r};
EndFor
BooleanFragments{Surface{:}; Delete;}{}
Rotate{{0, 1, 0}, {0, 0, 0}, Pi / 2}{Surface{:};}
Translate{0, -bend, 0}{Surface{:};}
Transfinite Curve{:} = Round(20 * fineness) + 1;

// The layers are shorter at the inlet, where the water meets hot metal.
layers = Round(24 * fineness);
For i In {1 : layers}
  counts(i - 1) = 1;
  heights(i - 1) = (i / layers)^1.5;
EndFor
e = 1e-3;
Extrude{leg, 0, 0}{Surface{:}; Layers{counts(), heights()};}
turning() = Surface In BoundingBox{leg - e, -width, -thickness, leg + e, 0, thickness};
Extrude{{0, 0, 1}, {leg, 0, 0}, Pi}{Surface{turning()}; Layers{layers};}
leaving() = Surface In BoundingBox{leg - e, 0, -thickness, leg + e, width, thickness};
Extrude{-leg, 0, 0}{Surface{leaving()}; Layers{layers};}
water() = Volume{:};

Box(1000) = {0, -width / 2, -thickness / 2, length, width, thickness};
Rectangle(1000) = {heater_start, -heater / 2, thickness / 2, heater, heater};
BooleanFragments{Volume{:}; Delete;}{Surface{1000}; Delete;}
metal() = Volume{:};
metal() -= water();

Physical Volume("water") = {water()};
Physical Volume("plate") = {metal()};
Physical Surface("heater") = {1000};
Physical Surface("in") = Surface In BoundingBox{-e, -bend - radius - e, -radius - e, e, -bend + radius + e, radius + e};
Physical Surface("out") = Surface In BoundingBox{-e, bend - radius - e, -radius - e, e, bend + radius + e, radius + e};

MeshSize{Point{:}} = 6 / fineness;
