"""Geometries, which Gmsh meshes, against closed forms."""

import json
import re
import subprocess
from math import log, pi
from pathlib import Path

import pytest
from pytest import approx
from test_command_line import summary, weft

OCC = 'SetFactory("OpenCASCADE");\n'
STACK = OCC + "Box(1) = {0, 0, 0, 10, 10, 4}; Box(2) = {0, 0, 4, 10, 10, 6};\n"
ENDS = '[boundary.low]\nwhere = "z < 1e-6"\nvalue = 0\n[boundary.high]\nwhere = "z > 9.99"\nvalue = 1\n'
COLD = '[boundary."*"]\nvalue = 0\n'


@pytest.fixture(autouse=True)
def own_folder_and_cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WEFT_CACHE", str(tmp_path / "cache"))


def export(script, name):
    Path("export.geo").write_text(f'{script}Save "{name}";\n')
    subprocess.run(["gmsh", "export.geo", "-parse_and_exit"], check=True, capture_output=True)


def run(file, mesh="size = 4", rest=COLD, **options):
    Path("bar.toml").write_text(f'[mesh]\nfile = "{file}"\n{mesh}\n[equation]\ntype = "poisson"\n{rest}')
    return weft("run", "bar.toml", **options)


def codes():
    return [warning["code"] for warning in summary()["warnings"]]


@pytest.mark.parametrize("file, ranks", [("stack.step", 3), ("stack.brep", 1), ("stack.geo", 1)])
def test_solids_that_touch_are_glued(file, ranks):
    Path(file).write_text(STACK) if file.endswith(".geo") else export(STACK, file)
    run(file, rest=f"diffusivity = 1\n{ENDS}[region.2]\ndiffusivity = 3\n", ranks=ranks)
    assert summary()["mesh"]["regions"] == approx({"solid1": 400, "solid2": 600})
    assert summary()["inflow"]["high"] == approx(100 / (4 + 6 / 3))
    assert codes() == []


def test_regions_take_the_names_of_the_products():
    export(OCC + "Box(1) = {0, 0, 0, 1, 2, 3};\n", "a.step")
    name = 'lid "A" 1/4 100%s'
    text = re.sub(r"PRODUCT\('[^']*',\s*'[^']*'", f"PRODUCT('{name}','{name}'", Path("a.step").read_text())
    Path("A.Step").write_text(text)
    run("A.Step")
    assert summary()["mesh"]["regions"] == approx({name.replace('"', "'"): 6})


@pytest.mark.parametrize("prefix, unit", [(".MILLI.", "millimetres"), (".CENTI.", "centimetres"), ("$", "")])
def test_lengths_stay_in_the_units_of_the_file(prefix, unit):
    export(OCC + "Box(1) = {0, 0, 0, 1, 2, 3};\n", "a.step")
    Path("a.step").write_text(Path("a.step").read_text().replace(".MILLI.", prefix))
    said = run("a.step", "size = 0.5").stderr
    assert summary()["mesh"]["volume"] == approx(6)
    assert 150 < summary()["mesh"]["cells"] < 1000
    assert f"is in {unit}" in said if unit else said == ""
    assert run("a.step", "size = 0.5\nscale = 1").stderr == ""


def test_cells_follow_curves_at_order_two():
    Path("tube.geo").write_text(
        OCC
        + "Disk(1) = {0, 0, 0, 5}; Disk(2) = {0, 0, 0, 0.1};\nBooleanDifference{Surface{1}; Delete;}{Surface{2}; Delete;}\n"
    )
    run("tube.geo", "", COLD + '[boundary.bore]\nwhere = "x^2 + y^2 < 1"\nvalue = 1\n')
    assert summary()["mesh"]["volume"] == approx(pi * (25 - 0.01), rel=1e-6)
    assert summary()["inflow"]["bore"] == approx(2 * pi / log(50), rel=2e-3)
    assert summary()["unknowns"] > 3 * summary()["mesh"]["vertices"]


@pytest.mark.parametrize("z, rest", [(8, 992), (3, 984)], ids=["sticking out", "inside"])
def test_the_smaller_of_two_that_overlap_keeps_the_volume(z, rest):
    Path("a.geo").write_text(OCC + f"Box(1) = {{0, 0, 0, 10, 10, 10}}; Box(2) = {{4, 4, {z}, 2, 2, 4}};\n")
    for _ in ("by Gmsh", "from the cache"):
        run("a.geo")
        assert summary()["mesh"]["regions"] == approx({"solid1": rest, "solid2": 16})
        assert (summary()["mesh"]["parts"], codes()) == (1, ["overlapping_solids"])


@pytest.mark.parametrize("command", ["Mesh 3;", "Mesh 2;"])
def test_a_script_that_meshes_loses_no_solid(command):
    Path("a.geo").write_text(STACK + f"Box(3) = {{20, 0, 0, 5, 5, 5}}; Mesh.MeshSizeMin = 5; {command}\n")
    run("a.geo", "")
    assert (summary()["mesh"]["volume"], summary()["mesh"]["parts"]) == (approx(1125), 2)


def test_a_script_with_groups_is_warned_of_an_overlap():
    Path("a.geo").write_text(STACK + 'Box(3) = {4, 4, 1, 2, 2, 2}; Physical Volume("all") = {1:3};\n')
    run("a.geo")
    assert "overlapping_solids" in codes()


def test_a_coarse_size_holds_in_a_model_of_kilometres():
    export(STACK, "a.step")
    Path("a.step").write_text(Path("a.step").read_text().replace(".MILLI.", ".KILO."))
    cells = []
    for size in (8, 4, 2):
        run("a.step", f"size = {size}")
        assert summary()["mesh"]["regions"] == approx({"solid1": 400, "solid2": 600})
        cells.append(summary()["mesh"]["cells"])
    assert cells[0] < cells[1] < cells[2] < 2000


def test_numbers_of_faces_serve_reports_and_contacts():
    export(STACK, "a.step")
    inner = re.search(r"boundary +(\d+): .*inner", weft("mesh", "info", "a.step", "--size", "4").stdout)[1]
    more = f'[report.side]\nmean = "x"\nover = 1\n[boundary.j]\nfaces = [{inner}]\n[contact.j]\nresistance = 10\n'
    run("a.step", rest=ENDS + more)
    assert summary()["reports"]["side"] == approx(0, abs=1e-6)
    assert summary()["contacts"]["j"]["flow"] == approx(-5, rel=1e-3)


def test_a_script_may_merge_a_step_file():
    export(STACK + "Rectangle(20) = {20, 0, 0, 5, 5};\n", "a.step")
    Path("a.geo").write_text('Merge "a.step";\n')
    said = run("a.geo").stderr
    assert "is in millimetres" in said and "1 loose surface" in said
    assert summary()["mesh"]["parts"] == 1


@pytest.mark.parametrize("more, parts", [("", 1), ('Physical Surface("sides") = {6, 11};', 2)])
def test_a_script_keeps_its_groups_and_is_glued_only_if_they_survive(more, parts):
    groups = (
        'Physical Volume("all") = {1, 2}; Physical Surface("low") = {5}; Physical Surface("high") = {12};'
    )
    Path("a.geo").write_text(f"{STACK}{groups}{more}\n")
    run("a.geo", rest='[boundary.low]\nvalue = "z"\n[boundary.high]\nvalue = "z"\n')
    assert summary()["mesh"]["regions"] == approx({"all": 1000})
    assert summary()["by_boundary"]["high"]["mean"] == approx(10)
    assert (summary()["mesh"]["parts"], codes()) == (parts, ["separate_bodies"] * (parts - 1))


def test_a_mesh_is_kept_until_the_geometry_or_a_file_that_it_includes_changes():
    Path("a.geo").write_text(OCC + 'Include "height.geo";\nBox(1) = {0, 0, 0, 5, 5, h};\n')
    for height, origin in [(2, "by Gmsh"), (2, "from the cache"), (3, "by Gmsh")]:
        Path("height.geo").write_text(f"h = {height};\n")
        assert origin in run("a.geo").stdout
        assert summary()["mesh"]["volume"] == approx(25 * height)
    assert "by Gmsh" in run("a.geo", "size = 3").stdout


def test_faces_are_listed_drawn_and_united():
    export(STACK, "stack.step")
    listed = weft("mesh", "info", "stack.step", "--size", "4", "--picture", "faces.png").stdout
    assert Path("faces.png").read_bytes().startswith(b"\x89PNG")
    assert "area 100 at (5, 5, 4), inner, on solid1, solid2" in listed
    sides = re.findall(r"boundary +(\d+): .* area 40 at", listed)
    run("stack.step", rest=f"{COLD}[boundary.skirt]\nfaces = [{', '.join(sides)}]\nflux = 2\n")
    assert summary()["inflow"]["skirt"] == approx(320)


def test_the_starter_case_runs_and_replaces_nothing():
    export(STACK, "stack.step")
    Path("cases").mkdir()
    weft("init", "stack.step", "--size", "4", "-o", "cases/bar.toml")
    text = Path("cases/bar.toml").read_text()
    Path("cases/bar.toml").write_text(text.replace("# power = 1 ", "power = 1e-3 ", 1))
    assert weft("run", "cases/bar.toml").stderr == ""
    assert summary()["mesh"]["volume"] == approx(1e-6)
    assert summary()["inflow"]["*"] == approx(-1e-3)
    assert "is there already" in weft("init", "stack.step", "-o", "cases/bar.toml", status=2).stderr
    assert (
        json.loads(weft("mesh", "info", "stack.step", "--size", "4", "--json").stdout)["metres_per_unit"]
        == 1e-3
    )


@pytest.mark.parametrize(
    "file, text, mesh, message",
    [
        ("a.geo", "Box(1) = {0, 0", "", "Gmsh says"),
        ("a.geo", "Point(1) = {0, 0, 0};\n", "", "there is no solid"),
        ("a.geo", STACK, "size = 1e-3", "The size is in the file's units"),
        ("a.geo", 'Include "a.geo";\n', "", "includes itself"),
        ("a.step", "ISO-10303-21;\nHEADER;", "", "cut short"),
        ("a.stp", "solid cube", "", "not the plain text of a STEP file"),
        ("a.msh", "", "size = 1", "only for a STEP"),
    ],
)
def test_mistakes_are_named(file, text, mesh, message):
    Path(file).write_text(text)
    assert message in run(file, mesh, status=2).stderr
