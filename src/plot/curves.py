"""Draws a run's curves: against the time, along lines, and over the solver's iterations."""

from typing import Any

import numpy as np
from cells import read_field
from fields import when
from matplotlib import ticker
from options import Array, Options, Refusal
from run import Run, plain

MOST_PANELS = 8
MOST_CURVES = 10  # Past that, the colours repeat.

Columns = dict[str, Array]


def draw_lines(axes: Any, columns: Columns, names: list[str]) -> None:
    """Draws some columns against the first."""
    first = next(iter(columns))
    for name in names:
        # A legend leaves out a label that starts with an underscore.
        label = f" {plain(name)}"
        axes.plot(columns[first], columns[name], marker="." if len(columns[name]) <= 50 else "", label=label)
    axes.set(xlabel=first)
    axes.grid(color="0.9")


def panels(figure: Any, titles: list[str]) -> list[Any]:
    """One for each of the first few titles, which may be the user's own text."""
    shown = titles[:MOST_PANELS]
    figure.set_figheight(max(4, 2.6 * len(shown)))
    column = list(figure.subplots(len(shown), squeeze=False)[:, 0])
    for axes, title in zip(column, shown, strict=True):
        axes.set_title(plain(title))
    if len(titles) > len(shown):
        figure.supxlabel(f"The other {len(titles) - len(shown)} are not drawn.", color="0.4")
    return column


def log_start(run: Run, times: Array, curves: list[Array], options: Options) -> float | None:
    """The first time of a logarithmic axis, if that suits: the outputs span decades, or a linear axis would
    press much of the change against its left edge."""
    later = times[times > 0]
    if options.axis == "linear" or len(later) < 2:
        return None
    outputs = run.case.get("time", {}).get("outputs", [])
    listed = [outputs["from"]] if isinstance(outputs, dict) else outputs
    first = min((time for time in listed if not isinstance(time, str) and time > 0), default=np.inf)
    if first <= later[-1] / (10 if isinstance(outputs, dict) else 1000):
        return float(first)
    changes = np.nancumsum(abs(np.diff(np.array(curves)[:, times > 0], axis=1)), axis=1)
    shares = (changes / np.maximum(changes[:, -1:], 1e-300)).max(axis=0)
    start = later[(shares > 0.01).argmax()]
    is_crowded = shares[later[1:] <= later[-1] / 50].max(initial=0) > 0.4 and start < later[-1] / 1000
    return float(start) if is_crowded or options.axis == "log" else None


def draw_in_time(
    figure: Any, run: Run, columns: Columns, groups: dict[str, list[str]], label: str, options: Options
) -> None:
    """A panel for each group of columns. The label is that of the first, whose curves also choose the axis."""
    times = columns["t"]
    start = log_start(run, times, [columns[name] for name in next(iter(groups.values()))], options)
    shown = {name: values[times >= (start or 0) * (1 - 1e-9)] for name, values in columns.items()}
    for axes, (title, names) in zip(panels(figure, list(groups)), groups.items(), strict=False):
        draw_lines(axes, shown, names)
        axes.set(xlabel="time", xscale="log" if start else "linear")
        values = np.array([shown[name] for name in names])
        if start and 0 < 100 * values.min() < values.max():
            axes.set_yscale("log")
        if names != [title] and len(names) <= MOST_CURVES:
            axes.legend(fontsize="small")
    figure.axes[0].set_ylabel(plain(label))


def draw_probes(figure: Any, run: Run, options: Options) -> bool:
    if columns := run.columns("probes.csv"):
        draw_in_time(
            figure, run, columns, {"Probes": list(columns)[1:]}, options.label or run.label_of("u"), options
        )
    return bool(columns)


def draw_reports(figure: Any, run: Run, options: Options) -> bool:
    """They are the first columns after the time."""
    if columns := run.columns("history.csv"):
        groups = {
            title: [name] for title, name in zip(run.summary["reports"], list(columns)[1:], strict=False)
        }
        draw_in_time(figure, run, columns, groups, "", options)
    return bool(columns)


def draw_history(figure: Any, run: Run, options: Options) -> bool:
    """The means and the flows."""
    columns = run.columns("history.csv")
    if "mean(u)" not in columns:
        return False
    means = [name for name in columns if name.startswith("mean(u in ")]
    flows = [name for name in columns if name.startswith("inflow(") and np.nan_to_num(columns[name]).any()]
    groups = {"Means": means if 1 < len(means) <= MOST_CURVES else ["mean(u)"], "Flows into the body": flows}
    groups = {title: names for title, names in groups.items() if names}
    draw_in_time(figure, run, columns, groups, options.label or run.label_of("u"), options)
    return True


def draw_chosen_history(figure: Any, run: Run, options: Options) -> bool:
    columns = run.columns("history.csv") | run.columns("probes.csv")
    if not columns:
        raise Refusal("--history is for a transient run of Poisson or convection-diffusion.")
    # A name may hold commas itself, as that of a probe does.
    names, rest = [], f"{options.history},"
    while name := max(
        (n for n in list(columns)[1:] if rest.lstrip().startswith(f"{n},")), key=len, default=""
    ):
        names.append(name)
        rest = rest.lstrip()[len(name) + 1 :]
    if rest:
        raise Refusal(f'the history has no column "{rest[:-1]}". It has: {"; ".join(list(columns)[1:])}.')
    # Columns of one kind, such as inflow(a) and inflow(b), have one unit and share a panel.
    kinds: dict[str, list[str]] = {}
    for name in names:
        kind = name.partition("(")[0]
        kinds.setdefault(run.label_of("u") if kind in ("u", "mean", "bulk") else kind, []).append(name)
    draw_in_time(figure, run, columns, kinds, options.label or "", options)
    return True


def draw_profiles(figure: Any, run: Run, options: Options) -> bool:
    files = run.summary["lines"]
    for axes, name in zip(panels(figure, list(files)), files.values(), strict=False):
        if not (columns := run.columns(name)):
            raise Refusal(f"{run.folder / name} is missing. Run the case again.")
        draw_lines(axes, columns, ["u"])
        axes.set(ylabel=plain(options.label or run.label_of("u")))
    return True


def draw_chosen_line(figure: Any, run: Run, options: Options) -> bool:
    """With a rule where the region changes, and a gap where the line is outside the mesh."""
    if not run.has("solution.xdmf"):
        return False
    field, (start, end) = read_field(run.folder, options.field, options.time), np.array(options.line)
    points = field.mesh.points
    pieces: Array = field.along(start, end) if len(start) == points.shape[1] else []
    if not len(pieces):
        low, high = (
            ",".join(f"{x:g}" for x in corner) for corner in (points.min(axis=0), points.max(axis=0))
        )
        raise Refusal(f"--line meets no cell. The mesh reaches from {low} to {high}.")
    axes = figure.subplots()
    axes.plot(
        *np.pad(pieces[:, :, :2], ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2).T,
        solid_capstyle="round",
    )
    if len(borders := pieces[1:, 0, 0][np.diff(pieces[:, 0, 2].round()) != 0]) <= 20:
        for distance in borders:
            axes.axvline(distance, color="0.6", linewidth=0.8, linestyle="--")
    ends = [", ".join(f"{x:g}" for x in point) for point in (start, end)]
    axes.set(xlabel="distance", ylabel=plain(options.label or run.label_of(field.name)), ylim=options.range)
    axes.set_title("From ({}) to ({})".format(*ends) + when(field))
    axes.grid(color="0.9")
    return True


def draw_convergence(figure: Any, run: Run, _: Options) -> bool:
    if not (columns := run.columns("convergence.csv")):
        return False
    axes = figure.subplots()
    draw_lines(axes, columns, ["residual"])
    axes.set(ylabel="residual", title="Steps of pseudo-time" if "cfl" in columns else "The last linear solve")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    if axes.dataLim.ymax > 0:
        axes.set_yscale("log")
    return True


def draw_forces(figure: Any, run: Run, _: Options) -> bool:
    if not (columns := run.columns("convergence.csv")):
        return False
    axes = figure.subplots()
    draw_lines(axes, columns, ["lift", "drag"])
    axes.set(ylabel="coefficient", title=f"Lift {columns['lift'][-1]:.5f}, drag {columns['drag'][-1]:.5f}")
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    axes.legend()
    return True


def draw_wall_pressure(figure: Any, run: Run, _: Options) -> bool:
    if not (columns := run.columns("surface.csv")):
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


def draw_growth(figure: Any, run: Run, _: Options) -> bool:
    if not (columns := run.columns("growth.csv")):
        return False
    speed, distance = figure.subplots(2, sharex=True)
    draw_lines(speed, columns, ["tip_speed"])
    draw_lines(distance, columns, ["tip"])
    speed.set(xlabel="", ylabel="speed, m/s", title="The leading tip")
    speed.axhline(0, color="0.6", linewidth=0.8)
    distance.set(xlabel="t, s", ylabel="distance from the seed, m")
    distance.ticklabel_format(scilimits=(-2, 3))
    return True
