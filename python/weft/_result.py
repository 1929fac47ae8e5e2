"""What a run has found."""

import csv
import io
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._mesh import TYPES, Mesh

Reals: TypeAlias = NDArray[np.float64]


@dataclass(eq=False)
class Result:
    """Every rank has all of it. With `output.fields = false` it has only the summary and the tables.

    summary: that of `summary.json`.
    points: a row of coordinates for each node.
    cells: rows of nodes, by meshio's names of their types.
    regions: the indices of each region's cells, which count through all types.
    fields: the solution, such as `u` on the points and `flux` on the cells; NaN where a field does not live.
    times, series: the times that were kept, and each field with a first axis for them.
    """

    summary: dict[str, Any]
    points: Reals
    cells: dict[str, NDArray[np.int64]]
    regions: dict[str, NDArray[np.int64]]
    fields: dict[str, Reals]
    times: Reals
    series: dict[str, Reals]
    _csv: dict[str, str]

    __module__ = "weft"

    @cached_property
    def tables(self) -> dict[str, dict[str, NDArray[Any]]]:
        """The columns of each CSV file of `weft run`, as in `tables["history"]["t"]`."""
        return {name.removesuffix(".csv"): columns(text) for name, text in self._csv.items()}

    @property
    def reports(self) -> dict[str, float]:
        """The value of each [report.NAME]."""
        return numbers(self.summary.get("reports", {}))

    @property
    def estimates(self) -> dict[str, dict[str, float]]:
        """For each report that has an estimate: its `error`, the true value less its own, and `relative`."""
        return {name: numbers(one) for name, one in self.summary.get("estimates", {}).items()}

    @property
    def sensitivities(self) -> dict[str, dict[str, float]]:
        """The derivatives that `output.sensitivities` asks for, as in `sensitivities[report][parameter]`."""
        return {name: numbers(one) for name, one in self.summary.get("sensitivities", {}).items()}

    def __repr__(self) -> str:
        summary = self.summary
        if "fields" in summary:
            found = ", ".join(f"{name} {field['solution']}" for name, field in summary["fields"].items())
        else:
            found = f"solution {summary['solution']}"
        return f"<weft.Result: {summary['unknowns']:,} unknowns, {found}>"


def numbers(values: Mapping[str, float | None]) -> dict[str, float]:
    """JSON has null for whatever is not finite."""
    return {name: math.nan if value is None else value for name, value in values.items()}


def columns(text: str) -> dict[str, NDArray[Any]]:
    rows = csv.reader(io.StringIO(text, newline=""))
    return {
        name: np.array(cells, str if name == "wall" else float) for name, *cells in zip(*rows, strict=True)
    }


def shape_of(kind: str) -> str:
    return kind.rstrip("0123456789")


def result_of(found: "_core.Found", passed: Mesh | None) -> Result:
    types = list(TYPES.items())
    blocks = [(types[code][0], nodes.reshape(-1, types[code][1][1])) for code, nodes in found["cells"]]

    # Weft lists the shapes in an order of its own, and the caller may have had another.
    given = [shape_of(name) for name in passed.cells] if passed and isinstance(passed.cells, Mapping) else []
    ranks = [given.index(shape_of(name)) if shape_of(name) in given else len(given) for name, _ in blocks]
    order = np.argsort(np.repeat(ranks, [len(nodes) for _, nodes in blocks]), kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(len(order))

    def arranged(on_cells: bool, width: int, values: Reals) -> Reals:
        rows = values.reshape(-1, width) if width > 1 else values
        return rows[order] if on_cells and given else rows

    frames = [{name: arranged(*field) for name, field in fields.items()} for _, fields in found["snapshots"]]
    last = frames[-1] if frames else {}
    summary = json.loads(found["summary"])
    return Result(
        summary=summary,
        points=found["coordinates"].reshape(-1, summary["mesh"]["dimension"]),
        cells=dict(blocks[i] for i in np.argsort(ranks, kind="stable")),
        regions={name: np.sort(place[cells]) for name, cells in found["regions"].items()},
        fields=last,
        times=np.array([time for time, _ in found["snapshots"]]),
        series={n: np.stack([f[n] for f in frames]) if len(frames) > 1 else last[n][None] for n in last},
        _csv=found["tables"],
    )
