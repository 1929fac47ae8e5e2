// Lists the entities of a geometry, and again once its parts are glued. `weft_measures` says if that can be done.
// A part is a solid or, in a flat geometry, a surface. A face is what bounds one.

// Prints the entity `weft_tag` of the dimension `weft_d`, as a `weft_kind`: its measure, its centre and its label.
Macro WeftPrint
  If (weft_d == 3)
    weft_facts() = {weft_tag, Mass Volume{weft_tag}, CenterOfMass Volume{weft_tag}};
    weft_label = StrCat(" ", Volume{weft_tag});
  ElseIf (weft_d == 2)
    weft_facts() = {weft_tag, Mass Surface{weft_tag}, CenterOfMass Surface{weft_tag}};
    weft_label = StrCat(" ", Surface{weft_tag});
  Else
    weft_facts() = {weft_tag, Mass Curve{weft_tag}, CenterOfMass Curve{weft_tag}};
    weft_label = " ";
  EndIf
  Printf(StrCat(weft_kind, Sprintf(" %.0f %.17g %.17g %.17g %.17g", weft_facts()), weft_label)) >> weft_output;
Return

Macro WeftList
  If (weft_dimension == 3)
    weft_parts() = Volume{:};
    weft_faces() = Unique(Abs(Boundary{Volume{weft_parts()};}));
  Else
    weft_parts() = Surface{:};
    weft_faces() = Unique(Abs(Boundary{Surface{weft_parts()};}));
  EndIf
  For weft_i In {0 : #weft_parts() - 1}
    weft_kind = "part"; weft_d = weft_dimension; weft_tag = weft_parts(weft_i);
    Call WeftPrint;
  EndFor
  For weft_i In {0 : #weft_faces() - 1}
    weft_kind = "face"; weft_d = weft_dimension - 1; weft_tag = weft_faces(weft_i);
    Call WeftPrint;
  EndFor
Return

weft_volumes() = Volume{:};
weft_surfaces() = Surface{:};
weft_dimension = #weft_volumes() > 0 ? 3 : (#weft_surfaces() > 0 ? 2 : 0);
If (weft_dimension == 3)
  weft_regions() = Physical Volume{:};
  weft_boundaries() = Physical Surface{:};
Else
  weft_regions() = Physical Surface{:};
  weft_boundaries() = Physical Curve{:};
EndIf

BoundingBox;
Printf("%g %.0f %.0f %.17g %.17g %.17g", weft_dimension, #weft_regions(), #weft_surfaces(),
       General.MaxX - General.MinX, General.MaxY - General.MinY, General.MaxZ - General.MinZ) > weft_output;
For weft_i In {0 : #weft_boundaries() - 1}
  If (weft_dimension == 3)
    weft_members() = Physical Surface{weft_boundaries(weft_i)};
  Else
    weft_members() = Physical Curve{weft_boundaries(weft_i)};
  EndIf
  For weft_j In {0 : #weft_members() - 1}
    Printf("member %.0f %.0f", weft_boundaries(weft_i), Abs(weft_members(weft_j))) >> weft_output;
  EndFor
EndFor

If (weft_measures && weft_dimension > 0)
  SetFactory("OpenCASCADE");
  Call WeftList;
  If (#weft_parts() > 1)
    Printf("glued") >> weft_output;
    Coherence;
    Call WeftList;
  EndIf
EndIf
