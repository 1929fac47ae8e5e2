"""Draws the results in the folder that is named on the command line: this is `weft plot`.

The program embeds this text, so it must hold no at-sign, which CMake would expand.
"""

import csv
import json
import sys
import tomllib
from pathlib import Path
from typing import Any, NoReturn
from xml.etree import ElementTree


def fail(message: str) -> NoReturn:
    print(f"weft plot: {message}", file=sys.stderr)
    sys.exit(2)


try:
    import numpy as np
    from matplotlib import ticker
    from matplotlib.figure import Figure
    from plot_fields import Array, draw_field
except ImportError as missing:
    fail(f"{missing}. Install the Debian packages python3-numpy, python3-matplotlib and python3-h5py.")


MOST_PANELS = 8


def read_columns(path: Path) -> dict[str, Array]:
    """Those of a CSV file, by name; none if it has no rows."""
    with path.open(newline="", encoding="utf-8") as file:
        rows = [row for row in csv.reader(file) if row]
    if len(rows) < 2 or len(rows[0]) < 2:
        return {}
    return {
        name: np.array(cells, str if name == "wall" else float) for name, *cells in zip(*rows, strict=True)
    }


def draw_lines(axes: Any, columns: dict[str, Array], names: list[str]) -> None:
    """Draws some columns against the first."""
    first = next(iter(columns))
    for name in names:
        axes.plot(columns[first], columns[name], marker="." if len(columns[name]) <= 50 else "", label=name)
    axes.set(xlabel=first)
    axes.grid(color="0.9")


def draw_convergence(figure: Any, path: Path) -> bool:
    if not (columns := read_columns(path)):
        return False
    axes = figure.subplots()
    draw_lines(axes, columns, ["residual"])
    axes.set(ylabel="residual", title="Steps of pseudo-time" if "cfl" in columns else "The last linear solve")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    if axes.dataLim.ymax > 0:
        axes.set_yscale("log")
    return True


def draw_probes(figure: Any, path: Path) -> bool:
    if not (columns := read_columns(path)):
        return False
    axes = figure.subplots()
    draw_lines(axes, columns, list(columns)[1:])
    axes.set(ylabel="u", title="Probes")
    if len(axes.lines) <= 10:  # Past that, the colours repeat.
        axes.legend()
    return True


def listed_in_summary(folder: Path, key: str) -> dict[str, Any]:
    path = folder / "summary.json"
    return dict(json.loads(path.read_bytes()).get(key, {})) if path.is_file() else {}


def panels(figure: Any, titles: list[str]) -> list[Any]:
    """One for each of the first few titles, which are the user's own text."""
    shown = titles[:MOST_PANELS]
    figure.set_figheight(max(4, 2 * len(shown)))
    column = list(figure.subplots(len(shown), squeeze=False)[:, 0])
    for axes, title in zip(column, shown, strict=True):
        axes.set_title(title, parse_math=False)
    return column


def draw_reports(figure: Any, path: Path) -> bool:
    """They are the first columns after the time. Outputs by the decade get logarithmic axes."""
    columns = read_columns(path)
    titles = list(listed_in_summary(path.parent, "reports"))
    outputs = tomllib.loads((path.parent / "case.toml").read_text("utf-8"))["time"].get("outputs")
    by_decade = isinstance(outputs, dict) and not isinstance(outputs["from"], str)
    if by_decade:
        columns = {name: values[columns["t"] >= outputs["from"]] for name, values in columns.items()}
    for axes, name in zip(panels(figure, titles), list(columns)[1:], strict=False):
        draw_lines(axes, columns, [name])
        if by_decade:
            axes.set_xscale("log")
        if by_decade and 0 < 100 * columns[name].min(initial=np.inf) < columns[name].max(initial=0):
            axes.set_yscale("log")
    return True


def draw_profiles(figure: Any, path: Path) -> bool:
    files = listed_in_summary(path.parent, "lines")
    for axes, name in zip(panels(figure, list(files)), files.values(), strict=False):
        draw_lines(axes, read_columns(path.parent / name), ["u"])
        axes.set(ylabel="u")
    return True


def draw_forces(figure: Any, path: Path) -> bool:
    columns = read_columns(path)
    axes = figure.subplots()
    draw_lines(axes, columns, ["lift", "drag"])
    axes.set(ylabel="coefficient", title=f"Lift {columns['lift'][-1]:.5f}, drag {columns['drag'][-1]:.5f}")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    axes.legend()
    return True


def draw_wall_pressure(figure: Any, path: Path) -> bool:
    if not (columns := read_columns(path)):
        return False
    axes = figure.subplots()
    if np.ptp(columns["z"]) == 0:
        walls = {str(wall): columns["wall"] == wall for wall in np.unique(columns["wall"])}
        dots = [axes.plot(columns["x"][on], columns["cp"][on], ".", markersize=4)[0] for on in walls.values()]
        if len(walls) > 1:
            for text, wall in zip(axes.legend(dots, ["wall"] * len(dots)).get_texts(), walls, strict=True):
                text.set(text=wall, parse_math=False)  # As a label, a name that starts with _ is left out.
    else:
        span = max("yz", key=lambda name: np.ptp(columns[name]))
        figure.colorbar(axes.scatter(columns["x"], columns["cp"], 2, columns[span], linewidths=0), label=span)
    axes.set(xlabel="x", ylabel="pressure coefficient", title="Pressure on the walls")
    axes.invert_yaxis()
    axes.grid(color="0.9")
    return True


def draw_growth(figure: Any, path: Path) -> bool:
    if not (columns := read_columns(path)):
        return False
    speed, distance = figure.subplots(2, sharex=True)
    draw_lines(speed, columns, ["tip_speed"])
    draw_lines(distance, columns, ["tip"])
    speed.set(xlabel="", ylabel="speed, m/s", title="The leading tip")
    speed.axhline(0, color="0.6", linewidth=0.8)
    distance.set(xlabel="t, s", ylabel="distance from the seed, m")
    distance.ticklabel_format(scilimits=(-2, 3))
    return True


def main(folder: Path) -> None:
    pictures = [
        ("field.png", "solution.xdmf", draw_field, "the run wrote no fields"),
        ("convergence.png", "convergence.csv", draw_convergence, "the solver recorded no iterations"),
        ("probes.png", "probes.csv", draw_probes, "only a transient run with probes has their history"),
    ]
    if (folder / "surface.csv").is_file():
        pictures[2:] = [
            ("forces.png", "convergence.csv", draw_forces, "the solver recorded no steps"),
            ("surface.png", "surface.csv", draw_wall_pressure, "the case has no walls"),
        ]
    if (folder / "growth.csv").is_file():
        pictures[1:] = [("growth.png", "growth.csv", draw_growth, "the run took no steps")]
    try:
        if listed_in_summary(folder, "reports") and (folder / "history.csv").is_file():
            pictures.append(("reports.png", "history.csv", draw_reports, ""))
        if listed_in_summary(folder, "lines"):
            pictures.append(("lines.png", "summary.json", draw_profiles, ""))
    except (OSError, ValueError, AttributeError) as error:
        fail(f"cannot read {folder / 'summary.json'}: {error}")
    if not any((folder / name).is_file() for name in ["summary.json", *(p[1] for p in pictures)]):
        fail(f"no results in {folder}. Give the output folder of `weft run`, or of a collected study.")
    for name, source, draw, reason in pictures:
        figure = Figure(figsize=(6.4, 4), layout="constrained")
        try:
            drawn = (folder / source).is_file() and draw(figure, folder / source)
        except (OSError, KeyError, ValueError, IndexError, ElementTree.ParseError) as error:
            fail(f"cannot read {folder / source}: {error}")
        if not drawn:
            print(f"No {name}: {reason}.")
            continue
        try:
            figure.savefig(folder / name, dpi=100)
        except OSError as error:
            sys.exit(f"weft plot: cannot write {folder / name}: {error.strerror}")
        print(folder / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
