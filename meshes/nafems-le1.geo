// A quarter of a plate between two ellipses, in metres.
Point(1) = {0, 0, 0};
Point(2) = {2, 0, 0, 0.01};     // D
Point(3) = {3.25, 0, 0, 0.15};  // C
Point(4) = {0, 2.75, 0, 0.15};  // B
Point(5) = {0, 1, 0, 0.15};     // A

Line(1) = {2, 3};
Ellipse(2) = {3, 1, 3, 4};
Line(3) = {4, 5};
Ellipse(4) = {5, 1, 2, 2};
Curve Loop(1) = {1 : 4};
Plane Surface(1) = {1};

Physical Surface("plate") = {1};
Physical Curve("DC") = {1};
Physical Curve("CB") = {2};
Physical Curve("BA") = {3};
