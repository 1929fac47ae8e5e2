"""Mesh files that other programs write. The program is in the variable WEFT."""

import base64
import json
import os
import re
import subprocess

import h5py
import lz4.block
import meshio
import numpy as np
import pytest
from pytest import approx
from scipy.io import netcdf_file

CUBE = np.array([[x, y, z] for z in (0, 1) for x, y in [(0, 0), (1, 0), (1, 1), (0, 1)]], float)
TWO_CUBES = np.vstack([CUBE, CUBE[4:] + [0, 0, 2]])
HEXAHEDRA = np.array([range(8), range(4, 12)])


@pytest.fixture
def solve(tmp_path):
    def run(mesh, keys=""):
        case = f'[mesh]\nfile = "{mesh}"\n[equation]\ntype = "poisson"\n{keys}\n[boundary."*"]\nvalue = "x"\n'
        (tmp_path / "case.toml").write_text(case)
        subprocess.run(
            [os.environ["WEFT"], "run", "case.toml", "-o", "out"], cwd=tmp_path, check=True, timeout=60
        )
        return json.loads((tmp_path / "out/summary.json").read_text())

    return run


def codes(summary):
    return [warning["code"] for warning in summary["warnings"]]


@pytest.mark.parametrize("header", ["UInt32", "UInt64"])
@pytest.mark.parametrize("binary, compression", [(False, None), (True, None), (True, "zlib"), (True, "lzma")])
def test_vtu_gives_its_tags_and_fields(solve, tmp_path, binary, compression, header):
    data = {"material": [np.array([4, 7])], "heat": [np.array([10.0, 100.0])]}
    mesh = meshio.Mesh(TWO_CUBES, [("hexahedron", HEXAHEDRA)], {"height": TWO_CUBES[:, 2]}, data)
    meshio.vtu.write(tmp_path / "a.vtu", mesh, binary=binary, compression=compression, header_type=header)
    for field, total in [("heat", 210), ("height", 4.5)]:
        summary = solve("a.vtu", f'source = {{ file = "a.vtu", field = "{field}" }}')
        assert summary["mesh"]["regions"] == approx({"4": 1, "7": 2})
        assert summary["balance"]["sources"] == approx(total)


def test_vtu_may_be_compressed_by_lz4(solve, tmp_path):
    def compressed(match):
        plain = base64.b64decode(match[2])[4:]
        block = lz4.block.compress(plain, store_size=False)
        header = np.array([1, len(plain), len(plain), len(block)], np.uint32).tobytes()
        return match[1] + (base64.b64encode(header) + base64.b64encode(block)).decode()

    meshio.vtu.write(
        tmp_path / "a.vtu", meshio.Mesh(TWO_CUBES, [("hexahedron", HEXAHEDRA)]), compression=None
    )
    text = re.sub(r'(format="binary">)\s*([^<\s]+)', compressed, (tmp_path / "a.vtu").read_text())
    (tmp_path / "a.vtu").write_text(text.replace("<VTKFile", '<VTKFile compressor="vtkLZ4DataCompressor"'))
    assert solve("a.vtu")["mesh"]["volume"] == approx(3)


def test_med_families_are_in_several_groups(solve, tmp_path):
    mesh = meshio.Mesh(TWO_CUBES, [("hexahedron", HEXAHEDRA)], {"point_tags": np.array([1] * 4 + [0] * 8)})
    mesh.cell_data["cell_tags"] = [np.array([-1, -2])]
    mesh.cell_tags = {-1: ["low", "all"], -2: ["all"]}
    mesh.point_tags = {1: ["floor"]}
    meshio.med.write(tmp_path / "a.med", mesh)
    found = solve("a.med")["mesh"]
    assert found["regions"] == approx({"low": 1, "all": 3})
    assert found["boundaries"] == approx({"floor": 1})


def write_exodus(path):
    with netcdf_file(path, "w") as file:
        for name, size in {
            "num_dim": 3,
            "num_nodes": 12,
            "one": 1,
            "two": 2,
            "four": 4,
            "num_nod_per_el1": 8,
        }.items():
            file.createDimension(name, size)
        file.createVariable("coord", "d", ("num_dim", "num_nodes"))[:] = TWO_CUBES.T
        cells = file.createVariable("connect1", "i", ("two", "num_nod_per_el1"))
        cells[:], cells.elem_type = HEXAHEDRA + 1, "HEX8"
        for name, value in {
            "eb_prop1": 5,
            "ss_prop1": 1,
            "ns_prop1": 1,
            "elem_ss1": 2,
            "side_ss1": 4,
        }.items():
            file.createVariable(name, "i", ("one",))[:] = value
        file.createVariable("node_ns1", "i", ("four",))[:] = [1, 2, 3, 4]


def test_exodus_keeps_a_node_set_with_the_number_of_a_side_set(solve, tmp_path):
    write_exodus(tmp_path / "a.exo")
    found = solve("a.exo")["mesh"]
    assert found["regions"] == approx({"5": 3})
    assert found["boundaries"] == approx({"1": 2, "nodeset 1": 1})


@pytest.mark.parametrize(
    "file, kind, edges",
    [
        ("a.med", "P15", "12 23 31 45 56 64 14 25 36"),
        ("a.exo", "WEDGE15", "12 23 31 14 25 36 45 56 64"),
        ("a.med", "P13", "12 23 34 41 15 25 35 45"),
        ("a.exo", "PYRAMID13", "12 23 34 41 15 25 35 45"),
    ],
)
def test_wedges_and_pyramids_of_second_order(solve, tmp_path, file, kind, edges):
    corners, volume = (CUBE[[0, 1, 3, 4, 5, 7]], 1 / 2) if kind.endswith("15") else (CUBE[:5], 1 / 3)
    points = np.vstack([corners, *(corners[[int(a) - 1, int(b) - 1]].mean(axis=0) for a, b in edges.split())])
    points[:, 2] *= 2
    nodes = np.arange(1, len(points) + 1)
    if file == "a.med":
        with h5py.File(tmp_path / file, "w") as med:
            med["ENS_MAA/m/s/NOE/COO"], med[f"ENS_MAA/m/s/MAI/{kind}/NOD"] = points.T.ravel(), nodes
    else:
        with netcdf_file(tmp_path / file, "w") as exodus:
            for name, size in {
                "num_dim": 3,
                "num_nodes": len(nodes),
                "one": 1,
                "num_nod_per_el1": len(nodes),
            }.items():
                exodus.createDimension(name, size)
            exodus.createVariable("coord", "d", ("num_dim", "num_nodes"))[:] = points.T
            exodus.createVariable("eb_prop1", "i", ("one",))[:] = 1
            cells = exodus.createVariable("connect1", "i", ("one", "num_nod_per_el1"))
            cells[:], cells.elem_type = nodes, kind
    summary = solve(file, "[discretization]\norder = 2")
    assert (summary["mesh"]["volume"], codes(summary)) == (approx(2 * volume), [])


SQUARE = '<Geometry Type="XY"><DataItem Dimensions="4 2" Format="XML">0 0 2 0 2 1 0 3</DataItem></Geometry>'
HALVES = '<Topology Type="Triangle"><DataItem Dimensions="2 3" DataType="Int" Format="XML">0 1 2 0 2 3</DataItem></Topology>'


def cell_values(name, values, more=""):
    return f'<Attribute Center="Cell" Name="{name}" {more}><DataItem Dimensions="2" DataType="Int" Format="XML">{values}</DataItem></Attribute>'


def test_xdmf_as_paraview_freecad_and_petsc_write_it(solve, tmp_path):
    def regions(grids, head=""):
        (tmp_path / "a.xdmf").write_text(f'<?xml version="1.0"?>{head}<Xdmf><Domain>{grids}</Domain></Xdmf>')
        return solve("a.xdmf")["mesh"]["regions"]

    untyped = cell_values("region", "4 7", 'Type="None"')
    assert regions(f"<Grid>{SQUARE}{HALVES}{untyped}</Grid>") == approx({"4": 1, "7": 3})

    shared = '<Geometry Reference="XML">/Xdmf/Domain/Grid/Geometry</Geometry>'
    flags = [
        f'<Grid Name="{n}_mesh">{HALVES}{shared}{cell_values(n, v)}</Grid>'
        for n, v in [("a", "1 0"), ("b", "0 1")]
    ]
    assert regions(f'<Grid Name="base_mesh">{HALVES}{SQUARE}</Grid>' + "".join(flags)) == approx(
        {"a": 1, "b": 3}
    )

    with h5py.File(tmp_path / "data.h5", "w") as data:
        data["points"] = [[0.0, 0], [2, 0], [2, 1], [0, 3]]
    stored = (
        '<Geometry Type="XY"><DataItem Dimensions="4 2" Format="HDF">&Heavy;:/points</DataItem></Geometry>'
    )
    entity = '<!DOCTYPE Xdmf SYSTEM "Xdmf.dtd" [<!ENTITY Heavy "data.h5">]>'
    assert regions(f"<Grid>{stored}{HALVES}{untyped}</Grid>", entity) == approx({"4": 1, "7": 3})


@pytest.mark.parametrize(
    "commands, file, warned",
    [
        ("Mesh.MshFileVersion = 2.2; Mesh.SaveAll = 1;", "a.msh", ["mesh_groups"]),
        ("Mesh.MshFileVersion = 2.2; PartitionMesh 2;", "a.msh", []),
        (
            "Mesh.MshFileVersion = 2.2; PartitionMesh 2; Mesh.PartitionSplitMeshFiles = 1;",
            "a_1.msh",
            ["partial_mesh"],
        ),
        ("PartitionMesh 2; Mesh.PartitionSplitMeshFiles = 1;", "a_2.msh", ["partial_mesh"]),
    ],
)
def test_a_gmsh_file_that_lacks_something_gets_a_warning(solve, tmp_path, commands, file, warned):
    script = (
        'SetFactory("OpenCASCADE"); Rectangle(1) = {0, 0, 0, 2, 1}; Physical Surface("a") = {1}; Mesh 2;\n'
    )
    (tmp_path / "a.geo").write_text(f'{script}{commands} Save "a.msh";\n')
    subprocess.run(["gmsh", "a.geo", "-parse_and_exit"], cwd=tmp_path, check=True, capture_output=True)
    assert codes(solve(file)) == warned


def test_collapsed_hexahedra_get_their_shapes(solve, tmp_path):
    points = np.vstack([CUBE, [[0.5, 0.5, -1], [0, 0, 2]]])
    cells = [
        [0, 1, 2, 2, 4, 5, 6, 6],
        [0, 0, 4, 4, 2, 3, 7, 6],
        [4, 5, 6, 6, 9, 9, 9, 9],
        [0, 1, 2, 2, 8, 8, 8, 8],
    ]
    meshio.write(tmp_path / "a.xdmf", meshio.Mesh(points, [("hexahedron", np.array(cells))]))
    assert solve("a.xdmf")["mesh"]["volume"] == approx(4 / 3)
    meshio.write(
        tmp_path / "a.xdmf", meshio.Mesh(points, [("hexahedron", np.array([[0, 1, 2, 3, 8, 8, 8, 8]]))])
    )
    assert solve("a.xdmf")["mesh"]["volume"] == approx(1 / 3)


@pytest.mark.parametrize("axes", [[[1, 0, 0], [0, 0, 1]], [[0, 1, 0], [0, 0, 1]], [[1, 0, 0], [0, 0.6, 0.8]]])
def test_a_section_in_another_plane_is_turned(solve, tmp_path, axes):
    points = CUBE[:4, :2] * [2, 3] @ np.array(axes, float)
    meshio.write(tmp_path / "a.vtu", meshio.Mesh(points, [("quad", np.array([range(4)]))]))
    summary = solve("a.vtu")
    assert (summary["mesh"]["volume"], summary["solution"]["max"]) == approx((6, 2))


def test_what_a_file_says_and_weft_does_not_follow_gets_a_warning(solve, tmp_path):
    (tmp_path / "a.inp").write_text("*Node\n1,0,0\n2,1,0\n3,0,1\n*Element,type=DCAX3\n1,1,2,3\n")
    assert codes(solve("a.inp")) == ["axisymmetric_mesh"]
    (tmp_path / "a.su2").write_text(
        "NDIME= 2\nAOA_OFFSET= 2\nNMARK= 0\nNELEM= 1\n5 0 1 2\nNPOIN= 3\n0 0\n1 0\n0 1"
    )
    assert codes(solve("a.su2")) == ["angle_offset"]


@pytest.mark.gmsh
@pytest.mark.parametrize("extension", ["inp", "unv", "bdf"])
@pytest.mark.parametrize(
    "cells", ["}", "Layers{2}; Recombine;}", "Layers{2}; Recombine;} Recombine Surface{1};"]
)
def test_curved_cells_match_those_of_gmsh(solve, tmp_path, extension, cells):
    script = (
        f'SetFactory("OpenCASCADE"); Disk(1) = {{0, 0, 0, 1}}; Extrude{{0, 0, 1}}{{Surface{{1}}; {cells}\n'
    )
    (tmp_path / "a.geo").write_text(script + "Mesh.SecondOrderIncomplete = 1; Mesh.BdfFieldFormat = 2;\n")
    volumes = []
    for name in ("a.msh", f"a.{extension}"):
        subprocess.run(
            ["gmsh", "-3", "-order", "2", "a.geo", "-o", name], cwd=tmp_path, check=True, capture_output=True
        )
        volumes.append(solve(name, "[discretization]\norder = 2")["mesh"]["volume"])
    assert volumes == approx([np.pi, volumes[0]], rel=1e-3)
    assert volumes[1] == approx(volumes[0], rel=1e-6)
