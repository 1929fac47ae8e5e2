"""What a run has found."""

import csv
import io
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._mesh import TYPES

Reals = NDArray[np.float64]


@dataclass(eq=False)
class Result:
    """Every rank has all of it. With `output.fields = false` it has only the summary and the tables.

    summary: that of `summary.json`.
    points: a row of coordinates for each node.
    cells: rows of nodes, by meshio's names of their types.
    regions: the indices of each region's cells, which count through all types.
    fields: the solution, such as `u` on the points and `flux` on the cells.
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

    def __repr__(self) -> str:
        return f"<weft.Result: {self.summary['unknowns']:,} unknowns, solution {self.summary['solution']}>"


def columns(text: str) -> dict[str, NDArray[Any]]:
    rows = csv.reader(io.StringIO(text, newline=""))
    return {
        name: np.array(cells, str if name == "wall" else float) for name, *cells in zip(*rows, strict=True)
    }


def result_of(found: "_core.Found") -> Result:
    types = list(TYPES.items())
    frames = [
        {name: values.reshape(-1, width) if width > 1 else values for name, (width, values) in fields.items()}
        for _, fields in found["snapshots"]
    ]
    last = frames[-1] if frames else {}
    summary = json.loads(found["summary"])
    return Result(
        summary=summary,
        points=found["coordinates"].reshape(-1, summary["mesh"]["dimension"]),
        cells={types[code][0]: nodes.reshape(-1, types[code][1][1]) for code, nodes in found["cells"]},
        regions=found["regions"],
        fields=last,
        times=np.array([time for time, _ in found["snapshots"]]),
        series={n: np.stack([f[n] for f in frames]) if len(frames) > 1 else last[n][None] for n in last},
        _csv=found["tables"],
    )
