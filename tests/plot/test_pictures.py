"""What the pictures and the report show. The scripts run here, so that their figures can be read."""

import html
import re
from pathlib import Path

import numpy as np
import pytest
from cells import read_field
from options import Refusal, read_options
from pictures import FIELD, chosen_curves, usual_pictures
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
