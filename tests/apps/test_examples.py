"""Each example gives the value in docs/examples.md, and `weft plot` draws it. The program is in WEFT."""

import json
import math
import os
import re
import shutil
import subprocess
from pathlib import Path

import meshio
import numpy as np
import pytest
from matplotlib.image import imread
from pytest import approx
from test_viewers import bar, weft, write_case

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
RECIPES = (EXAMPLES.parent / "docs" / "recipes.md").read_text().split("\n## ")[1:]


def run(name, folder, *settings):
    options = [word for setting in settings for word in ("--set", setting)]
    weft("run", EXAMPLES / f"{name}.toml", "-o", folder, "--threads", 1, *options)
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["solver"]["converged"]
    assert [warning["code"] for warning in summary["warnings"]] == (
        ["out_of_bounds"] if name == "hemker" else []
    )
    return summary


def plot(folder, *names):
    """Asserts that exactly these pictures are drawn and named, and that each has something in it."""
    printed = weft("plot", folder)
    assert not printed.stderr
    assert sorted(path.stem for path in folder.glob("*.png")) == sorted(names)
    for name in names:
        path = folder / f"{name}.png"
        assert str(path) in printed.stdout.splitlines()
        picture = imread(path)[:, :, :3]
        assert min(picture.shape[:2]) >= 200
        # Axes, text and grid lines are grey. The colour bar lies in the last fifth.
        data = picture[:, : picture.shape[1] * 4 // 5]
        coloured = np.ptp(data, axis=2) > 0.1
        assert coloured.mean() > (0.04 if name == "field" else 0.001)
        if name == "field":
            _, counts = np.unique(np.dot(np.round(data[coloured] * 255), [65536, 256, 1]), return_counts=True)
            assert (counts > 100).sum() >= 10
    return printed.stdout


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.splitlines()[0])
def test_recipe(tmp_path, recipe):
    case, value = re.search(r"```toml\n(.*?)```\s+The probe reads ([\d.]+\d)", recipe, re.DOTALL).groups()
    (tmp_path / "case.toml").write_text(case)
    weft("run", tmp_path / "case.toml", "-o", tmp_path / "out", "--threads", 1, "--strict")
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["probes"] == approx(
        [float(value)], rel=2e-3
    )


def test_bracket(tmp_path):
    summary = run("bracket", tmp_path)
    assert summary["mesh"]["regions"]["heater"] == approx(math.pi * 4**2 * 40e-9, rel=1e-4)
    assert summary["mesh"]["boundaries"]["7"] == approx((60 * 30 - 2 * math.pi * 3**2) * 1e-6, rel=1e-4)
    assert summary["inflow"]["foot"] + summary["inflow"]["*"] == approx(-20, rel=1e-6)
    assert summary["solution"]["max"] == approx(94.98, abs=0.3)


def test_iron_bar(tmp_path):
    summary = run("iron-bar", tmp_path)
    assert summary["reports"]["loss"] == approx(0.53998, rel=5e-4)
    assert summary["estimate"] < 5e-4


def test_busbar(tmp_path):
    fields = run("busbar", tmp_path)["fields"]
    assert fields["T"]["solution"]["max"] == approx(math.sqrt(293**2 + 0.04**2 / (4 * 2.44e-8)), abs=0.01)
    assert fields["V"]["inflow"]["right"] == approx(1531.6, rel=1e-3)
    assert fields["bar"]["reactions"]["left"][0] == approx(4523, rel=2e-3)


@pytest.mark.gmsh
def test_cold_plate(tmp_path):
    command = [os.environ["WEFT"], "run", EXAMPLES / "cold-plate.toml", "-o", tmp_path, "--threads", "2"]
    subprocess.run(command, check=True, timeout=900)
    summary = json.loads((tmp_path / "summary.json").read_text())
    bulk, pressure = summary["fields"]["T"]["bulk"], summary["fields"]["flow"]["pressure"]
    assert bulk["out"] - 20 == approx(100 / (4.18e6 * 0.1 * math.pi * 3e-3**2), rel=1e-3)
    # On three times the cells.
    assert pressure["in"] - pressure["out"] == approx(24.13, rel=0.01)
    assert summary["reports"]["heater"] - 20 == approx(29.64, rel=0.01)


def test_plume(tmp_path):
    fields = run("plume", tmp_path)["fields"]
    assert fields["parent"]["probes"][0] == approx(0.33914, rel=1e-3)
    assert fields["daughter"]["probes"][0] == approx(0.48615, rel=1e-3)
    assert fields["daughter"]["probes"][1] == approx(0.20779, rel=2e-3)


def test_nafems_le1(tmp_path):
    summary = run("nafems-le1", tmp_path)
    assert summary["probes"][0]["stress"]["yy"] == approx(92.7e6, rel=3e-3)
    assert summary["reactions"]["DC"][1] == approx(-32.5e6, rel=1e-6)


def test_heat_sink(tmp_path):
    summary = run("heat-sink", tmp_path)
    # 8 fins of 40 x 20 x 1.5 mm on a base of 40 x 40 x 4 mm: the faces of the fins, their ends, the top
    # and the base's rim.
    area = (16 * 40 * 20 + 16 * 1.5 * 20 + 40 * 40 + 4 * 40 * 4) * 1e-6
    assert summary["mesh"]["boundaries"]["fins"] == approx(area)
    assert summary["inflow"]["fins"] == approx(-15, rel=1e-6)
    assert summary["by_boundary"]["fins"]["mean"] == approx(20 + 15 / (25 * area), rel=1e-6)
    assert summary["by_region"]["die"]["max"] == approx(63.08, abs=0.01)


def test_nafems_t3(tmp_path):
    assert run("nafems-t3", tmp_path)["probes"] == approx([36.60312], abs=0.005)
    plot(tmp_path, "field", "convergence", "probes", "history")


def test_nafems_t4(tmp_path):
    summary = run("nafems-t4", tmp_path)
    assert summary["probes"] == approx([18.254], abs=0.002)
    assert summary["inflow"]["ymin"] == approx(10288, rel=1e-3)
    plot(tmp_path, "field", "convergence")


def test_smith_hutton(tmp_path):
    outlet = [2.0000, 1.9998, 1.9920, 1.8266, 0.9669, 0.1468, 0.0059, 0.0001, 0]
    assert run("smith-hutton", tmp_path)["probes"] == approx(outlet, abs=0.002)


def test_hemker(tmp_path):
    summary = run("hemker", tmp_path)
    assert summary["probes"] == approx([0.9, 0.1], abs=0.01)
    grid = meshio.read(tmp_path / "solution.xdmf")
    x, y = grid.points.T[:2]
    # The strip of quadrilaterals has its vertices in columns: measure on the two beside x = 4.
    inside = abs(y - 1) < 0.1
    columns = np.unique(x[inside].round(6))
    beside = columns[np.searchsorted(columns, 4) - 1 :][:2]
    widths = []
    for column in beside:
        chosen = np.flatnonzero(inside & (abs(x - column) < 1e-5))
        chosen = chosen[np.argsort(-y[chosen])]
        widths.append(np.ptp(np.interp([0.1, 0.9], grid.point_data["u"][chosen], y[chosen])))
    assert np.interp(4, beside, widths) == approx(0.0723, abs=0.001)


def test_graetz(tmp_path):
    first, second = run("graetz", tmp_path)["probes"]
    assert 2.5 * math.log(first / second) == approx(3.65679, abs=0.01)
    grid = meshio.read(tmp_path / "solution.xdmf")
    prisms = grid.cells_dict["wedge"]
    for z, bulk in [(0.5, 0.39530), (1.0, 0.18971)]:
        triangles = prisms[abs(grid.points[prisms[:, 0], 2] - z) < 1e-9, :3]
        corners = grid.points[triangles]
        areas = abs(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2])
        # The midpoints of the edges are a quadrature rule of degree 2.
        midpoints = (corners + np.roll(corners, 1, axis=1)) / 2
        u = (grid.point_data["u"][triangles] + grid.point_data["u"][np.roll(triangles, 1, axis=1)]) / 2
        flow = areas[:, None] * (1 - 4 * (midpoints[:, :, :2] ** 2).sum(axis=2))
        assert (flow * u).sum() / flow.sum() == approx(bulk, abs=0.002)


def test_every_example_is_tested_and_documented():
    manual = EXAMPLES.parent / "docs"
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("test_*examples.py"))
    for name in (path.stem for path in EXAMPLES.glob("*.toml")):
        assert f"def test_{name.replace('-', '_')}(" in tests
        assert f"weft run examples/{name}.toml" in (manual / "examples.md").read_text()
        assert (manual / "images" / f"{name}.png").is_file()


def test_plot_mixed_shapes(tmp_path):
    weft("run", write_case(tmp_path, bar, transient=False), "-o", tmp_path / "out", "--threads", 1)
    (tmp_path / "out" / "convergence.csv").write_text("iteration,residual\n")
    assert "No convergence.png" in plot(tmp_path / "out", "field")


def test_plot_without_fields(tmp_path):
    run("nafems-t4", tmp_path, "output.fields=false", "mesh.box.cells=[12, 20]")
    assert "No field.png" in plot(tmp_path, "convergence")


@pytest.mark.parametrize("damage", ["no results", "cannot read"])
def test_plot_refuses(tmp_path, damage):
    if damage == "cannot read":
        shutil.copy(EXAMPLES / "hemker.toml", tmp_path / "solution.xdmf")
    (message,) = weft("plot", tmp_path, status=2).stderr.splitlines()
    assert damage in message


def test_naca0012(tmp_path):
    summary = run("naca0012", tmp_path / "flow")
    assert summary["forces"]["lift"] == approx(0.362, rel=0.01)
    assert summary["forces"]["drag"] == approx(0, abs=0.001)
    assert 2 * (summary["by_boundary"]["airfoil"]["min"] - 1) == approx(-1.115, rel=0.02)
    plot(tmp_path / "flow", "field", "convergence", "forces", "surface")
    steep = run("naca0012", tmp_path / "steep", "equation.angle_of_attack=5")
    assert steep["forces"]["lift"] == approx(0.603, rel=0.015)


def test_plot_walls_of_any_name(tmp_path):
    rows = [f"{i},{i},0,0,{i % 7},{wall}" for wall in ["_flap", '"$\\slat, main$"'] for i in range(200)]
    (tmp_path / "surface.csv").write_text("\n".join(["vertex,x,y,z,cp,wall", *rows]))
    plot(tmp_path, "surface")


@pytest.mark.parametrize(
    ("side", "kind", "advice"),
    [("ymin", "symmetry", ""), ("xmax", "symmetry", "lift_axis"), ("xmax", "wall", "no inlet or outlet")],
)
def test_doubtful_flows_get_a_notice(tmp_path, side, kind, advice):
    case = tmp_path / "duct.toml"
    case.write_text(
        "[mesh]\nbox = { cells = [4, 4] }\n[equation]\ntype = 'euler'\n"
        f"[boundary.{side}]\ntype = '{kind}'\n[boundary.'*']\ntype = 'farfield'\n"
    )
    said = weft("run", case, "-o", tmp_path / "out", "--threads", 1).stderr
    assert advice in said
    assert ("warning" in said) == bool(advice)


def test_heated_airfoil(tmp_path):
    # In potential flow the heat that a body loses depends only on the range of the potential along it.
    level = run("naca0012", tmp_path / "level", "equation.angle_of_attack=0")
    assert 2 * (level["by_boundary"]["airfoil"]["min"] - 1) == approx(-0.414, rel=0.02)
    flow = f'equation.velocity.file="{tmp_path}/level/solution.xdmf"'
    heat = run("heated-airfoil", tmp_path / "heat", flow)
    assert heat["inflow"]["airfoil"] == approx(4 * math.sqrt(0.01 * 1.09 / math.pi), rel=0.05)


@pytest.mark.gmsh
def test_onera_m6(tmp_path):
    mesh = tmp_path / "wing.msh"
    subprocess.run(["gmsh", "-3", EXAMPLES / "../meshes/onera-m6.geo", "-o", mesh], check=True, timeout=300)
    summary = run("onera-m6", tmp_path / "flow", f'mesh.file="{mesh}"')
    assert summary["mesh"]["vertices"] == approx(23_000, rel=0.15)
    assert 0.17 < summary["forces"]["lift"] < 0.21
    plot(tmp_path / "flow", "field", "convergence", "forces", "surface")


def test_high_order(tmp_path):
    summary = run("high-order", tmp_path)
    coarse = run("high-order", tmp_path / "coarse", "mesh.box.cells=[2, 2, 2]")
    assert math.log2(coarse["error"]["l2"] / summary["error"]["l2"]) == approx(5, abs=0.2)
    shown = meshio.read(tmp_path / "solution.xdmf")
    assert len(shown.points) == summary["unknowns"]
    assert sum(len(block) for block in shown.cells) == 4**3 * summary["mesh"]["cells"]
    x, y, z = shown.points.T
    assert shown.point_data["u"] == approx(np.sin(np.pi * x) * np.cos(np.pi * y) * np.exp(z), abs=1e-3)
    plot(tmp_path, "field", "convergence")


def test_eccentric_pipe(tmp_path):
    shape_factor = 2 * np.pi / np.arccosh((0.1**2 + 0.04**2 - 4 * 0.02**2) / (2 * 0.1 * 0.04))
    loss = 0.04 * shape_factor * 130
    assert run("eccentric-pipe", tmp_path)["inflow"]["pipe"] == approx(loss, rel=1e-3)
    plot(tmp_path, "field", "convergence")
    linear = run("eccentric-pipe", tmp_path, "discretization.order=1")
    assert linear["inflow"]["pipe"] != approx(loss, rel=5e-3)


def test_dendrite(tmp_path):
    box = "mesh.box={cells = [150, 150], size = [6.9e-6, 6.9e-6], element = 'quad'}"
    summary = run("dendrite", tmp_path, box, "time.end=4e-4", "output.every=500")
    assert summary["tip"]["speed"] == approx(0.0132, rel=0.03)
    with meshio.xdmf.TimeSeriesReader(tmp_path / "solution.xdmf") as series:
        series.read_points_cells()
        solid = [1 - series.read_data(step)[1]["phase"].mean() for step in range(series.num_steps)]
    assert len(solid) == 5
    assert solid == sorted(solid)
    plot(tmp_path, "field", "growth")


def test_dendrite_full(tmp_path):
    """Until the crystal feels the far walls, it grows exactly as it does in a corner of the box."""
    brief = ("time.end=1.5e-5", "equation.noise=0", "output.fields=false")
    full = run("dendrite-full", tmp_path / "full", *brief)
    assert (full["mesh"]["vertices"], full["stars"]) == (2000**2, "lattice")
    corner = "mesh.box={cells = [100, 100], size = [4.6e-6, 4.6e-6], element = 'quad'}"
    small = run("dendrite-full", tmp_path / "small", *brief, corner)

    solid_area = full["solid_fraction"] * full["mesh"]["volume"]
    assert solid_area == approx(small["solid_fraction"] * small["mesh"]["volume"], rel=1e-6)
    assert full["tip"]["distance"] == approx(small["tip"]["distance"], rel=1e-6)
    assert full["tip"]["distance"] > 1.2 * 10 * 4.6e-8  # the seed's radius
    assert full["concentration"]["max"] == approx(small["concentration"]["max"], rel=1e-6)
