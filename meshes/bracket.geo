// The source of bracket.step: a bracket that holds a cartridge heater, in millimetres.
// Its two solids were then given the product names "bracket" and "heater".
SetFactory("OpenCASCADE");
Box(1) = {0, 0, 0, 60, 30, 6};
Box(2) = {0, 0, 6, 6, 30, 29};
Cylinder(3) = {0, 15, 35, 6, 0, 0, 15};
Cylinder(4) = {6, 15, 35, 14, 0, 0, 8};
BooleanUnion(5) = {Volume{1}; Delete;}{Volume{2:4}; Delete;};
Cylinder(6) = {28, 15, 0, 0, 0, 6, 3};
Cylinder(7) = {48, 15, 0, 0, 0, 6, 3};
Cylinder(8) = {0, 15, 35, 40, 0, 0, 4};
BooleanDifference(9) = {Volume{5}; Delete;}{Volume{6:8};};
Recursive Delete {Volume{6, 7};}
