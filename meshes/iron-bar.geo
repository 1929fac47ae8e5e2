// A quarter of ISO 10211's case 4, in metres: an iron bar through a layer of insulation.
SetFactory("OpenCASCADE");

DefineConstant[size = 0.15];

Box(1) = {0, 0, 0, 0.5, 0.5, 0.2};
Box(2) = {0, 0, 0, 0.05, 0.025, 0.6};
Coherence;

e = 1e-5;
iron() = Volume In BoundingBox{-e, -e, -e, 0.05 + e, 0.025 + e, 0.6 + e};
layer() = Volume{:};
layer() -= iron();
inside() = Surface In BoundingBox{-e, -e, 0.2 - e, 1, 1, 1};
inside() -= Surface In BoundingBox{-e, -e, 0.2 - e, e, 1, 1};
inside() -= Surface In BoundingBox{-e, -e, 0.2 - e, 1, e, 1};
inside() -= Surface In BoundingBox{-e, -e, 0.2 - e, 0.05 + e, 0.025 + e, 0.2 + e};

Physical Volume("iron") = {iron()};
Physical Volume("insulation") = {layer()};
Physical Surface("inside") = {inside()};
Physical Surface("outside") = Surface In BoundingBox{-e, -e, -e, 1, 1, e};

MeshSize{Point{:}} = size;
