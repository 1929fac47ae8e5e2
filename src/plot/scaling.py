"""Draws the scaling.csv of a study."""

import csv
import math
from pathlib import Path
from typing import Any

from matplotlib import ticker
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from options import Refusal

Row = dict[str, str]

# Each is two panels, one above the other. The last place goes to the partition.
PHASES = ["total", "assemble", "solve", "setup", "read", "partition", "write"]
MARKERS = "osD^vP<>"
IDEAL = {"color": "0.6", "linestyle": "--", "linewidth": 1}


def curves_of(rows: list[Row]) -> dict[str, list[Row]]:
    """A curve for each device and number of threads; for each device alone, if only the threads vary."""
    fixed = "ranks" if len({row["ranks"] for row in rows}) == 1 else "threads"
    curves: dict[str, list[Row]] = {}
    for row in rows:
        count = f"{row[fixed]} {fixed.removesuffix('s') if row[fixed] == '1' else fixed}"
        name = f"{row['device']}, {count}" + (" a rank" if fixed == "threads" else "")
        curves.setdefault(name, []).append(row)
    return curves


def style(index: int) -> dict[str, Any]:
    return {"color": f"C{index}", "marker": MARKERS[index % len(MARKERS)], "markersize": 5}


def draw_panel(axes: Any, rows: list[Row], phase: str, column: str) -> None:
    for index, curve in enumerate(curves_of([row for row in rows if row["phase"] == phase]).values()):
        cores = [int(row["cores"]) for row in curve]
        values = [float(row[column] or math.nan) for row in curve]  # NaN breaks the line.
        axes.plot(cores, values, **style(index))
        for x, y, row in zip(cores, values, curve, strict=True):
            if row["gap"]:
                where = axes.get_xaxis_transform()
                axes.plot(x, 0.05 * (1 + index), "x", color=f"C{index}", transform=where)
            elif row["oversubscribed"] == "yes":
                axes.plot(x, y, markerfacecolor="white", **style(index))
            if row[column] and column in ("speedup", "efficiency") and float(row["min_seconds"]) > 0:
                ends = (y * float(row["seconds"]) / float(row[end]) for end in ("max_seconds", "min_seconds"))
                axes.vlines(x, *ends, color=f"C{index}", linewidth=1)
    ticks = sorted({int(row["cores"]) for row in rows})
    axes.set_xscale("log", base=2)
    axes.set_xlim(ticks[0] / 1.2, ticks[-1] * 1.2)
    axes.xaxis.set_major_locator(ticker.FixedLocator(ticks, nbins=7))
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.grid(color="0.92")


def draw_phase(upper: Any, lower: Any, rows: list[Row], phase: str) -> None:
    cores = sorted({int(row["cores"]) for row in rows})
    upper.plot(cores, [count / int(rows[0]["cores"]) for count in cores], **IDEAL)
    upper.set_yscale("log", base=2)
    draw_panel(upper, rows, phase, "speedup")
    low, high = upper.get_ylim()
    upper.set(ylabel="speed-up", ylim=(min(low, 0.9), max(high, 2.1)))
    upper.yaxis.set_major_formatter(lambda tick, _: f"{tick:.0f}" if tick >= 1 else f"1/{1 / tick:.0f}")
    baseline = next(row["seconds"] for row in rows if row["phase"] == phase)
    upper.set_title(f"{phase}, from {float(baseline):.3g} s" if baseline else f"{phase}, no baseline")

    lower.axhline(1, **IDEAL)
    draw_panel(lower, rows, phase, "efficiency")
    lower.set(ylabel="efficiency", ylim=(0, max(1.1, lower.get_ylim()[1])))
    lower.yaxis.set_major_formatter(ticker.PercentFormatter(1))


def draw_partition(upper: Any, lower: Any, rows: list[Row]) -> None:
    draw_panel(upper, rows, "total", "imbalance")
    upper.set(title="the parts", ylabel="imbalance (most over mean)")
    upper.set_ylim(0.995, max(1.05, upper.get_ylim()[1]))
    draw_panel(lower, rows, "total", "replication")
    lower.set(ylabel="replication")
    lower.set_ylim(-0.002, max(0.02, lower.get_ylim()[1]))
    lower.yaxis.set_major_formatter(ticker.PercentFormatter(1))


def legend_of(rows: list[Row]) -> list[Any]:
    handles = [Line2D([], [], label=name, **style(index)) for index, name in enumerate(curves_of(rows))]
    handles.append(Line2D([], [], label="ideal", **IDEAL))
    mark = {"color": "0.3", "linestyle": ""}
    if any(row["oversubscribed"] == "yes" for row in rows):
        handles.append(Line2D([], [], label="oversubscribed", marker="o", markerfacecolor="white", **mark))
    if any(row["gap"] for row in rows):
        handles.append(Line2D([], [], label="no result", marker="x", **mark))
    return handles


def draw_study(rows: list[Row]) -> Any:
    figure = Figure(figsize=(13, 10), layout="constrained")
    grid = figure.subplots(4, 4)
    pairs = [(grid[row, column], grid[row + 1, column]) for row in (0, 2) for column in range(4)]
    for (upper, lower), phase in zip(pairs, PHASES, strict=False):
        draw_phase(upper, lower, rows, phase)
    upper, lower = pairs[-1]
    draw_partition(upper, lower, rows)
    for _, lower in pairs:
        lower.set_xlabel("ranks x threads")

    handles = legend_of(rows)
    margin = 0.02 + 0.022 * math.ceil(len(handles) / 5)
    figure.get_layout_engine().set(rect=(0, margin, 1, 1 - margin))
    figure.legend(handles=handles, loc="lower center", ncols=5, frameon=False)
    first = rows[0]
    size = f", {int(first['cells']):,} cells" if first["cells"] else ""
    growth = " at first" if size and first["study"] == "weak" else ""
    title = f"{first['study'].capitalize()} scaling of {first['case']}{size}{growth}"
    figure.suptitle(" ".join(title.split()), parse_math=False, fontsize=14)
    return figure


def draw_scaling(table: Path) -> Any:
    try:
        with table.open(newline="", encoding="utf-8", errors="replace") as file:
            return draw_study(list(csv.DictReader(file, restval="")))
    except (OSError, LookupError, ValueError, ArithmeticError, StopIteration, csv.Error) as error:
        raise Refusal(
            f"cannot read {table}: {error!r}. Write it again with `weft scale --collect`."
        ) from error
