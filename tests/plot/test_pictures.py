"""What the pictures and the report show. The scripts run here, so that their figures can be read."""

import html
import re
from pathlib import Path

import numpy as np
import pytest
from cells import read_field
from fields import field_of
from options import Refusal, read_options
from page import page_of
from pictures import FIELD, chosen_curves, plot, usual_pictures
from pytest import approx
from run import Run
from test_command_line import weft

SPOT = """
[mesh]
box = { cells = [8, 8, 8], element = "hex" }
[equation]
type = "poisson"
unit = "degC"
[boundary."*"]
value = "20 + 100 * exp(-40 * ((x - 0.125)^2 + (y - 0.75)^2 + (z - 1)^2))"
"""
SLAB = """
[mesh]
box = { cells = [40, 2], element = "quad" }
[equation]
type = "poisson"
[boundary.xmin]
flux = 1
[boundary.xmax]
value = 0
[output]
probes = [[0, 0.5]]
"""
ADAPTED = """
parameters = { k = 2 }
mesh.box.cells = [3, 3]
equation = { type = "poisson", diffusivity = "k", source = 1 }
boundary."*".value = 0
report.level.mean = "u"
adapt = { goal = "level", tolerance = 0.02 }
output.sensitivities = ["k"]
"""
PULLED = """
mesh.box = { cells = [4, 2], size = [2, 1] }
equation = { type = "elasticity", young = 1e4, poisson_ratio = 0, plane = "stress" }
boundary = { xmin.displacement = { x = 0, y = 0 }, xmax.traction = [3, 0] }
output.probes = [[2, 1]]
"""
CHANNEL = """
mesh.box = { cells = [4, 4], element = "quad" }
discretization.order = 2
equation = { type = "navier-stokes", density = 1, viscosity = 1 }
boundary = { xmin = { type = "inlet", flow_rate = 1 }, xmax.type = "outlet" }
line.across = { from = [0.5, 0], to = [0.5, 1] }
output.probes = [[0.5, 0.5]]
"""
# Two streams along x, with a wall one cell thick between them. Regions go by name or by number.
EXCHANGER = """
mesh.file = "layers.msh"
time = { end = 1, step = 0.5 }
line.up = { from = [1, 0.5, 0], to = [1, 0.5, 2.25] }
output.probes = [[1, 0.5, 0.5], [1, 0.5, 1.1]]
[field.water]
type = "navier-stokes"
regions = ["streams"]
density = 1
viscosity = 1
boundary.in = { where = "x < 1e-9", type = "inlet", flow_rate = 1 }
boundary.out = { where = "x > 1.999", type = "outlet" }
[field.T]
type = "convection-diffusion"
unit = "degC"
velocity = { field = "water" }
source = 1
boundary = { in.value = 0, out.flux = 0 }
[field.plate]
type = "elasticity"
regions = [2]
young = 1e6
poisson_ratio = 0.3
thermal_strain = "1e-3 * T"
boundary.in.displacement = { x = 0, y = 0, z = 0 }
"""


@pytest.fixture
def solve(tmp_path):
    def run(case, *settings):
        (tmp_path / "case.toml").write_text(case)
        weft(
            "run",
            str(tmp_path / "case.toml"),
            "-o",
            str(tmp_path / "out"),
            *(f"--set={one}" for one in settings),
        )
        return Run(tmp_path / "out")

    return run


def texts(figure):
    return [text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))]


def test_a_slice_goes_through_the_hot_spot_and_has_names(solve):
    run = solve(SPOT)
    shown = texts(FIELD.figure(run, read_options([])))
    assert {"temperature, °C", "max 120", "temperature from 20 to 120 °C"} <= set(shown)
    assert {"slice at x = 0.125", "slice at y = 0.75"} & set(shown)
    chosen = texts(FIELD.figure(run, read_options(["plane=z=0.3", "field=flux.z", "view=-x"])))
    assert {"slice at z = 0.3", "heat flux along z"} <= set(chosen)
    for option, message in [
        ("plane=z=2", "from 0 to 1"),
        ("field=T", "It has: region, u"),
        ("time=1", "steady"),
        ("range=3,1", "rising"),
    ]:
        with pytest.raises(Refusal, match=message):
            FIELD.figure(run, read_options([option]))


def test_values_that_the_data_do_not_allow_are_marked(solve):
    flow = ["equation.type=convection-diffusion", "equation.velocity=[200, 0]", "equation.stabilization=none"]
    run = solve(SLAB, *flow, "boundary.xmin={value = 1}")
    figure = FIELD.figure(run, read_options([]))
    assert any("magenta is above 1, which the data do not allow" in text for text in texts(figure))
    assert (figure.axes[0].images[0].get_array() == [1, 0, 1]).all(axis=2).any()


@pytest.mark.parametrize("end, scale", [(0.1, "linear"), (1e4, "log")])
def test_the_time_axis_is_logarithmic_where_that_shows_more(solve, end, scale):
    run = solve(SLAB, f"time.end={end}")
    probes = next(picture for picture in usual_pictures(run) if picture.name == "probes")
    assert probes.figure(run, read_options([])).axes[0].get_xscale() == scale
    options = read_options(["history=u(0, 0.5),mean(u)", "axis=linear"])
    (axes,) = chosen_curves(options)[0].figure(run, options).axes
    assert (axes.get_xscale(), len(axes.lines)) == ("linear", 2)
    assert read_field(run.folder, "u", end / 2).time == approx(end / 2, rel=0.5)


@pytest.mark.parametrize("element", ["tet", "prism", "hex"])
def test_a_line_follows_the_field_and_ends_with_the_mesh(solve, element):
    run = solve(
        SPOT,
        f"mesh.box={{cells = [3, 3, 3], element = '{element}'}}",
        'boundary."*".value=x + 2 * y - z',
        "discretization.order=2",
    )
    for start, end in np.array([[[-1, 0.2, 0.1], [2, 0.9, 0.6]], [[-1, 0, 0], [2, 0, 0]]]):
        pieces = read_field(run.folder, "u", None).along(start, end).reshape(-1, 3)
        points = start + np.outer(pieces[:, 0], end - start) / np.linalg.norm(end - start)
        assert pieces[:, 1] == approx(points @ [1, 2, -1], abs=1e-6)
        assert (points[:, 0].min(), points[:, 0].max()) == approx((0, 1), abs=1e-6)


def test_the_report_stands_alone_and_keeps_names_as_text(solve):
    name = "<script>$a_ & b$"
    case = SLAB + f'[boundary."{name}"]\nwhere = "y > 0.99"\nflux = 0.25\n[time]\nend = 1\n'
    page = solve(case, "parameters.spare=1").folder / "report.html"
    assert weft("report", str(page.parent)).stderr == ""
    text = page.read_text()
    assert html.escape(name) in text and "<script" not in text
    assert "unused_parameter" in text and '<td class="number">0.25</td>' in text
    assert [source[:14] for source in re.findall(r'(?:src|href)="([^"]*)', text)] == ["data:image/png"] * 4

    solve(case)
    assert not page.exists()
    page.write_text("mine")
    solve(case)
    assert "would be lost" in weft("report", str(page.parent), status=2).stderr
    assert Path(page).read_text() == "mine"


def figures(run, *words):
    options = read_options(list(words))
    return {picture.name: picture.figure(run, options) for picture in usual_pictures(run, options)}


def rows(run, monkeypatch):
    """Those of the report's tables, each as its cells between bars."""
    monkeypatch.setattr("page.image", lambda *_: "")
    text = page_of(run, read_options([]))
    return ["|".join(re.findall(r"<t[dh][^>]*>(.*?)</t", row)) for row in re.findall("<tr>(.*?)</tr>", text)]


def test_an_adaptive_run_shows_its_estimates_and_sensitivities(solve, monkeypatch):
    run = solve(ADAPTED)
    rounds = run.summary["adapt"]
    above, below = figures(run)["adapt"].axes
    assert above.lines[0].get_xydata().tolist() == [[one["unknowns"], one["value"]] for one in rounds]
    assert list(below.lines[0].get_ydata()) == [one["estimate"] for one in rounds]
    assert (above.get_ylabel(), below.lines[1].get_ydata()[0]) == ("level", 0.02)
    shown, level = rows(run, monkeypatch), run.summary["reports"]["level"]
    assert f"level|k|2|−{level / 2:.6g}|−1" in shown  # u is inversely proportional to k.
    assert any(
        row.startswith(f"level|{level:.6g}|") and row.endswith(f"|{run.summary['estimate']:.2g}")
        for row in shown
    )
    assert "estimated under Accuracy" in page_of(run, read_options([]))
    assert "output.estimate = true" in page_of(solve(SLAB), read_options([]))
    assert any(
        row.startswith("u, in the energy norm|")
        for row in rows(solve(SPOT, "output.estimate=true"), monkeypatch)
    )


def test_a_solid_shows_its_stress_on_a_magnified_shape(solve, monkeypatch):
    run = solve(PULLED)
    figure = figures(run)["field"]
    assert {"von Mises stress", "displacements × 200; the grey outline is at rest"} <= set(texts(figure))
    assert figure.axes[0].get_xlim()[1] == approx(1.02 * (2 + 200 * 6e-4))
    assert [
        field_of(run, f"stress.{entry}", None)[0].values.mean() for entry in ("xx", "yy", "xy")
    ] == approx([3, 0, 0], abs=1e-6)
    shown = rows(run, monkeypatch)
    assert all(
        any(row.startswith(start) for row in shown) for start in ("xmin|−3|", "(2, 1)|0.0006|", "(2, 1)|3|3|")
    )
    at_rest = figures(solve(PULLED, "boundary.xmax.traction=[0, 0]"))["field"]
    assert not any("displacements" in text for text in texts(at_rest))


def test_a_flow_shows_its_speed_and_its_pressure(solve, monkeypatch):
    run = solve(CHANNEL)
    drawn = figures(run)
    assert "speed from 0 to 1.5" in texts(drawn["field"]) and "pressure" in texts(drawn["field-pressure"])
    assert [(axes.get_ylabel(), len(axes.lines)) for axes in drawn["lines"].axes] == [
        ("velocity", 2),
        ("pressure", 1),
    ]
    assert any(row.startswith("(0.5, 0.5)|1.5|") and row.endswith("|6") for row in rows(run, monkeypatch))


@pytest.fixture
def exchanger(solve, tmp_path):
    heights = [0, 0.5, 1, 1.25, 1.75, 2.25]
    points = [(x / 2, y / 2, z) for z in heights for y in range(3) for x in range(5)]
    corners = [(k, 1 + 15 * k + 5 * j + i) for k in range(5) for j in range(2) for i in range(4)]
    cells = [
        f"5 2 {1 + (k == 2)} 1 " + " ".join(str(first + step) for step in (0, 1, 6, 5, 15, 16, 21, 20))
        for k, first in corners
    ]
    lines = [
        "$MeshFormat",
        "2.2 0 8",
        "$EndMeshFormat",
        "$PhysicalNames",
        "2",
        '3 1 "streams"',
        '3 2 "wall"',
        "$EndPhysicalNames",
    ]
    for name, items in [("Nodes", [" ".join(map(str, point)) for point in points]), ("Elements", cells)]:
        lines += [
            f"${name}",
            str(len(items)),
            *(f"{i} {item}" for i, item in enumerate(items, 1)),
            f"$End{name}",
        ]
    (tmp_path / "layers.msh").write_text("\n".join(lines) + "\n")
    return solve(EXCHANGER)


def test_a_field_is_drawn_only_where_it_lives(exchanger, capsys):
    for name, cells, label in [
        ("water", 32, "speed of water"),
        ("water.pressure", 32, "pressure of water"),
        ("T_flux.z", 40, "heat flux of T along z"),
        ("plate.xx", 8, "stress xx of plate"),
        ("plate_stress.yz", 8, "stress yz of plate"),
    ]:
        field, quantity = field_of(exchanger, name, 0.5)
        assert (len(field.mesh.regions), quantity.label) == (cells, label) and np.isfinite(field.values).all()

    (exchanger.folder / "field-T.png").write_text("mine")
    plot(exchanger, read_options(["plane=z=1.1"]))
    printed = capsys.readouterr().out
    assert "No field-water.png: --plane meets none" in printed and "No field-T.png: the file" in printed
    assert sorted(path.stem for path in exchanger.folder.glob("*.png")) == [
        "field-T",
        "field-plate_von_mises",
    ]
    for words, message in [
        (["plane=z=3"], "meets none of its cells"),
        (["plane=z=0.5", "field=plate"], "from 1 to 1.25"),
        (["range=0,1"], "--range is for one field"),
        (["output=a.png"], "-o is for one field"),
        (["field=u"], "It has: region, water, water_pressure, T"),
    ]:
        with pytest.raises(Refusal, match=message):
            plot(exchanger, read_options(words))


def test_several_fields_have_axes_and_tables_of_their_own(exchanger, monkeypatch):
    pictures = {picture.name: picture for picture in usual_pictures(exchanger)}
    assert list(pictures)[:4] == ["field-water", "field-water_pressure", "field-T", "field-plate_von_mises"]

    def panels(name, *words):
        options = read_options(list(words))
        return (chosen_curves(options) or [pictures[name]])[0].figure(exchanger, options).axes

    of_plate = ["displacement of plate", "von Mises stress of plate"]
    assert [(axes.get_title(), len(axes.lines)) for axes in panels("probes")] == [
        ("temperature T, °C", 2),
        *((title, 1) for title in ["speed of water", "pressure of water", *of_plate]),
    ]
    assert [axes.get_ylabel() for axes in panels("lines")] == [
        "velocity of water",
        "pressure of water",
        "temperature T, °C",
        *of_plate,
    ]
    assert [axes.get_title() for axes in panels("history")] == [
        "Means of temperature T, °C",
        "Flows of T into the body",
    ]
    chosen = panels("history", "history=mean(T),inflow(T at in),T(1, 0.5, 0.5),plate.xx(1, 0.5, 1.1)")
    assert [axes.get_title() for axes in chosen] == ["temperature T, °C", "inflow of T", "stress of plate"]
    assert len(panels("lines", "line=0,0.5,0.5:2,0.5,0.5")) == 3  # It misses the plate.

    shown = {row.partition("|")[0] for row in rows(exchanger, monkeypatch)}
    assert {
        "Reynolds number of water",
        "Highest temperature T, °C",
        f"Highest {of_plate[1]}",
        "Stored",
    } <= shown
