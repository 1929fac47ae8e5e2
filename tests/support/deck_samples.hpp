#pragma once

#include <string_view>

// The unit square as two triangles, in the formats of other solvers.
namespace weft::samples {

inline constexpr std::string_view abaqus_square = R"(*Heading
** A part, and the same again, moved and then turned upright
*Part, name=Tile
*Node
1, 0., 0.
2, 1., 0.
3, 1., 1.
4, 0., 1.
*Element, type=DC2D3,
 elset=Steel
7, 1, 2,
 3
9, 1, 3, 4
*Nset, nset=Base, generate
1, 2, 1
*End Part
*Assembly, name=Assembly
*Instance, name=A, part=Tile
*End Instance
*Instance, name=B, part=TILE
3., 0., 0.
0., 0., 0., 0., 0., 1., 90.
*End Instance
*Elset, elset=_lid, internal, instance=B
9,
*Surface, type=ELEMENT, name="the, lid"
_lid, S2
*Surface, name=skin
A.7
*End Assembly
*Material, name=Steel
)";

inline constexpr std::string_view nastran_square = R"(SOL 153
CEND
BEGIN BULK
$ Small, large and free fields
CORD2C         5       0      0.      0.      0.      0.      0.      1.+A
+A            1.      0.      0.
GRID           1              0.      0.      0.
GRID*                  2                           10.-1              0.*B
*B                    0.
GRID,3,,1.0D0,.1+1
GRID	4	5	1.	90.
CTRIA3         7      20       1       2       3
ctria3,9,30,1,3,4
CBAR,11,40,1,2
PSHELL        20       1      1.
ENDDATA
)";

inline constexpr std::string_view unv_square = R"(    -1
  2411
         1         1         1        11
   0.0D+00   0.0D+00   0.0D+00
         2         1         1        11
   1.0D+00   0.0D+00   0.0D+00
         3         1         1        11
   1.0D+00   1.0D+00   0.0D+00
         4         1         1        11
   0.0D+00   1.0D+00   0.0D+00
    -1
    -1
  2412
        11        11         2         1         7         2
         0         1         1
         1         2
         7        41         2         1         7         3
         1         2         3
         9        41         2         1         7         3
         1         3         4
    -1
    -1
  2467
         1         0         0         0         0         0         0         2
hot part
         8         7         0         0         8        11         0         0
         2         0         0         0         0         0         0         3
corner
         7         1         0         0         7         3         0         0
         7         4         0         0
    -1
)";

/// Its types and its tags are compressed.
inline constexpr std::string_view vtu_square =
    R"(<VTKFile type="UnstructuredGrid" byte_order="LittleEndian" compressor="vtkZLibDataCompressor">
<UnstructuredGrid><Piece NumberOfPoints="4" NumberOfCells="3">
<Points><DataArray type="Float32" NumberOfComponents="3">0 0 0 1 0 0 1 1 0 0 1 0</DataArray></Points>
<Cells><DataArray type="Int32" Name="connectivity" format="ascii">0 1 2 0 2 3 0 1</DataArray>
<DataArray type="Int32" Name="offsets" format="ascii">3 6 8</DataArray>
<DataArray type="UInt8" Name="types" format="binary">AQAAAAMAAAADAAAACwAAAA==eJxjZWUGAAAfAA4=</DataArray></Cells>
<CellData><DataArray type="Int32" Name="MaterialIDs" format="appended" offset="0"/></CellData>
</Piece></UnstructuredGrid>
<AppendedData encoding="base64">_AQAAAAwAAAAMAAAAEQAAAA==eJwTYWBgkANiDSAGAAKMAFs=</AppendedData></VTKFile>
)";

}  // namespace weft::samples
