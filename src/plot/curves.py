"""Draws a run's curves: against the time, along lines, and over the solver's iterations."""

from typing import Any

import numpy as np
from equations import Quantity
from fields import Missed, field_of, when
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


def panels(figure: Any, run: Run, titles: list[str]) -> list[Any]:
    """One for each of the first few titles, which may be the user's own text. Several fields get columns."""
    across = 1 + (len(titles) > 3) + (len(titles) > MOST_PANELS) if run.is_mixed else 1
    shown = titles[: MOST_PANELS * across]
    down = -(-len(shown) // across)
    figure.set_size_inches(max(figure.get_figwidth(), 5 * across), max(4, 2.6 * down))
    grid = figure.add_gridspec(down, across)
    chosen = [figure.add_subplot(grid[i]) for i in range(len(shown))]
    for axes, title in zip(chosen, shown, strict=True):
        axes.set_title(plain(title))
    if len(titles) > len(shown):
        figure.supxlabel(f"The other {len(titles) - len(shown)} are not drawn.", color="0.4")
    return chosen


def flatten_noise(axes: Any) -> None:
    """A field that is constant to the solver's tolerance is drawn so, as a steady one in a transient case is."""
    low, high = axes.dataLim.intervaly
    if 0 < high - low < 1e-6 * abs(high):
        axes.set_ylim(high - 0.05 * abs(high), high + 0.05 * abs(high))


def by_quantity(run: Run, columns: Columns, names: list[str]) -> dict[str, list[str]]:
    """The columns of probes or of a line that have values, under the label of the axis that they can share.

    Of a stress, only von Mises's is kept.
    """
    groups: dict[str, list[str]] = {}
    for name in names:
        quantity = run.quantity(name.partition("(")[0])
        if quantity.part != "stress" and np.isfinite(columns[name]).any():
            groups.setdefault(quantity.kind_label, []).append(name)
    return groups


def is_transient(quantity: Quantity) -> bool:
    return quantity.equation.is_scalar and not quantity.equation.keys.get("steady")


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
    for axes, (title, names) in zip(panels(figure, run, list(groups)), groups.items(), strict=False):
        draw_lines(axes, shown, names)
        axes.set(xlabel="time", xscale="log" if start else "linear")
        values = np.array([shown[name] for name in names])
        if start and 0 < 100 * values.min() < values.max():
            axes.set_yscale("log")
        if run.is_mixed:
            flatten_noise(axes)
        if names != [title] and len(names) <= MOST_CURVES:
            axes.legend(fontsize="small")
    figure.axes[0].set_ylabel(plain(label))


def sizes_at_probes(run: Run, columns: Columns) -> Columns:
    """With the length of each vector in place of its components, and the fields that change in time first."""
    found: Columns = {}
    for name in sorted(list(columns)[1:], key=lambda n: not is_transient(run.quantity(n.partition("(")[0]))):
        stem, bracket, point = name.partition("(")
        quantity = run.quantity(stem)
        if quantity.is_unknown and quantity.component:
            whole = quantity.equation.unknown.field + bracket + point
            found[whole] = np.hypot(found.get(whole, 0), columns[name])
        else:
            found[name] = columns[name]
    return {"t": columns["t"]} | found


def draw_probes(figure: Any, run: Run, options: Options) -> bool:
    if not (columns := run.columns("probes.csv")):
        return False
    if not run.is_mixed:
        label = options.label or run.quantity("u").label
        draw_in_time(figure, run, columns, {"Probes": list(columns)[1:]}, label, options)
        return True
    columns = sizes_at_probes(run, columns)
    kinds = by_quantity(run, columns, list(columns)[1:]).values()
    if groups := {run.quantity(names[0].partition("(")[0]).label: names for names in kinds}:
        draw_in_time(figure, run, columns, groups, "", options)
    return bool(groups)


def draw_reports(figure: Any, run: Run, options: Options) -> bool:
    """They are the first columns after the time."""
    if columns := run.columns("history.csv"):
        groups = {
            title: [name] for title, name in zip(run.summary["reports"], list(columns)[1:], strict=False)
        }
        draw_in_time(figure, run, columns, groups, "", options)
    return bool(columns)


def draw_history(figure: Any, run: Run, options: Options) -> bool:
    """The means and the flows of each scalar field."""
    columns, groups = run.columns("history.csv"), {}
    for unknown in sorted((one.unknown for one in run.equations), key=is_transient, reverse=True):
        u, owner = unknown.field, unknown.equation.name
        if f"mean({u})" not in columns:
            continue
        means = [name for name in columns if name.startswith(f"mean({u} in ")]
        start = f"inflow({owner} at " if owner else "inflow("
        flows = [name for name in columns if name.startswith(start) and np.nan_to_num(columns[name]).any()]
        title = f"Means of {unknown.label}" if owner else "Means"
        groups[title] = means if 1 < len(means) <= MOST_CURVES else [f"mean({u})"]
        if flows:
            groups[f"Flows of {owner} into the body" if owner else "Flows into the body"] = flows
    if groups:
        label = "" if run.is_mixed else options.label or run.quantity("u").label
        draw_in_time(figure, run, columns, groups, label, options)
    return bool(groups)


def kind_of(run: Run, column: str) -> str:
    """Columns of one kind, such as inflow(a) and inflow(b), have one unit and share a panel."""
    kind, bracket, rest = column.partition("(")
    if not run.is_coupled:
        return run.quantity("u").label if kind in ("u", "mean", "bulk") else kind
    if not bracket:
        return column
    owner = run.quantity(rest.removesuffix(")").partition(" ")[0])
    if not owner.equation.name:  # Then it is a probe's.
        return run.quantity(kind).kind_label
    return owner.label if kind in ("mean", "bulk") else f"{kind} of {owner.field}"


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
    kinds: dict[str, list[str]] = {}
    for name in names:
        kinds.setdefault(kind_of(run, name), []).append(name)
    draw_in_time(figure, run, columns, kinds, options.label or "", options)
    return True


def line_columns(run: Run, file: str) -> Columns:
    if not (columns := run.columns(file)):
        raise Refusal(f"{run.folder / file} is missing. Run the case again.")
    return columns


def draw_profiles(figure: Any, run: Run, options: Options) -> bool:
    """A panel for each line and each kind of quantity on it."""
    files = run.summary["lines"]
    if not run.is_mixed:
        for axes, file in zip(panels(figure, run, list(files)), files.values(), strict=False):
            draw_lines(axes, line_columns(run, file), ["u"])
            axes.set(ylabel=plain(options.label or run.quantity("u").label))
        return True
    tables = {line: line_columns(run, file) for line, file in files.items()}
    profiles = [
        (line, label, names)
        for line, columns in tables.items()
        for label, names in by_quantity(run, columns, list(columns)[4:]).items()  # After the position.
    ]
    if not profiles:
        return False
    titles = [line for line, _, _ in profiles]
    for axes, (line, label, names) in zip(panels(figure, run, titles), profiles, strict=False):
        draw_lines(axes, tables[line], names)
        axes.set(ylabel=plain(label), xlim=tables[line]["distance"][[0, -1]])
        flatten_noise(axes)
        if len(names) > 1:
            axes.legend(fontsize="small")
    return True


def pieces_along(run: Run, name: str | None, options: Options) -> tuple[Array, str, str]:
    """Those of the chosen line in one field, with the field's label and its time."""
    (field, quantity), (start, end) = field_of(run, name, options.time), np.array(options.line)
    points = field.mesh.points
    pieces: Array = field.along(start, end) if len(start) == points.shape[1] else []
    if not len(pieces):
        low, high = (
            ",".join(f"{x:g}" for x in corner) for corner in (points.min(axis=0), points.max(axis=0))
        )
        raise Missed(f"--line meets no cell. The mesh reaches from {low} to {high}.")
    return pieces, quantity.label, when(field)


def draw_chosen_line(figure: Any, run: Run, options: Options) -> bool:
    """With a rule where the region changes, and a gap where the line is outside the field."""
    if not run.has("solution.xdmf"):
        return False
    profiles, misses = [], []
    for name in run.fields_for(options):
        try:
            profiles.append(pieces_along(run, name, options))
        except Missed as miss:
            misses.append(miss)
    if not profiles:
        raise misses[0]
    ends = np.array(options.line)
    title = "From ({}) to ({})".format(*(", ".join(f"{x:g}" for x in point) for point in ends))
    titles = [title + time for _, _, time in profiles]
    for axes, (pieces, label, _) in zip(panels(figure, run, titles), profiles, strict=False):
        axes.plot(
            *np.pad(pieces[:, :, :2], ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2).T,
            solid_capstyle="round",
        )
        if len(borders := pieces[1:, 0, 0][np.diff(pieces[:, 0, 2].round()) != 0]) <= 20:
            for distance in borders:
                axes.axvline(distance, color="0.6", linewidth=0.8, linestyle="--")
        axes.set(xlabel="distance", ylabel=plain(options.label or label), ylim=options.range)
        if len(profiles) > 1:
            axes.set_xlim(0, np.linalg.norm(ends[1] - ends[0]))
        axes.grid(color="0.9")
    return True


def draw_adaptation(figure: Any, run: Run, _: Options) -> bool:
    """The goal, or the energy norm, and its estimated error on each mesh."""
    unknowns, values, estimates = (
        np.array([one[key] for one in run.summary["adapt"]], float)
        for key in ("unknowns", "value", "estimate")
    )
    settings = run.case["adapt"]
    name = plain(settings.get("goal", "energy norm of u"))
    figure.set_figheight(5.6)
    above, below = figure.subplots(2, sharex=True)
    above.errorbar(unknowns, values, estimates * abs(values), marker="o", markersize=4, capsize=3)
    digits = 3 - int(np.log10(np.clip(np.nan_to_num(estimates[-1], nan=1), 1e-10, 1)))
    title = f"{name} = {values[-1]:.{digits}g} ± {estimates[-1] * abs(values[-1]):.2g}"
    above.set(ylabel=name, title=title)
    above.ticklabel_format(axis="y", useOffset=False)
    below.plot(unknowns, estimates, marker="o", markersize=4, label="estimate")
    if isinstance(tolerance := settings["tolerance"], int | float):
        below.axhline(tolerance, color="0.4", linewidth=1, linestyle="--", label="tolerance")
    below.set(xlabel="unknowns", ylabel="relative error", xscale="log")
    if (estimates > 0).all():
        below.set_yscale("log")
    below.legend(fontsize="small")
    for axes in (above, below):
        axes.grid(color="0.9")
    return True


def draw_convergence(figure: Any, run: Run, _: Options) -> bool:
    if not (columns := run.columns("convergence.csv")):
        return False
    axes = figure.subplots()
    draw_lines(axes, columns, ["residual"])
    title = "Steps of pseudo-time" if "cfl" in columns else "The last linear solve"
    axes.set(ylabel="residual", title=run.equations[-1].unknown.owned(title))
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
