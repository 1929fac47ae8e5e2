"""Euler flow round the ONERA M6, in Weft and in SU2, on one core."""

import csv
import json
import math
from itertools import pairwise
from pathlib import Path

from .environments import Environment
from .processes import BenchmarkError, Figures, execute_on

ANGLE = 3
REFERENCE_AREA = 0.75296
ORDERS = 7
EXPLICIT_ITERATIONS = 12

COMMON = {
    "SOLVER": "INC_EULER",
    "INC_DENSITY_INIT": 1,
    "INC_VELOCITY_INIT": f"({math.cos(math.radians(ANGLE))}, 0, {math.sin(math.radians(ANGLE))})",
    "AOA": ANGLE,
    "REF_AREA": REFERENCE_AREA,
    "MARKER_EULER": "(wing)",
    "MARKER_MONITORING": "(wing)",
    "MARKER_SYM": "(symmetry)",
    "MARKER_FAR": "(farfield)",
    "NUM_METHOD_GRAD": "WEIGHTED_LEAST_SQUARES",
    "CONV_NUM_METHOD_FLOW": "FDS",
    "MUSCL_FLOW": "YES",
    "SLOPE_LIMITER_FLOW": "NONE",
    "HISTORY_OUTPUT": "(ITER, WALL_TIME, RMS_RES, REL_RMS_RES, AERO_COEFF)",
    "OUTPUT_FILES": "(RESTART)",
    "OUTPUT_WRT_FREQ": 100000,
}
EXPLICIT = {"TIME_DISCRE_FLOW": "EULER_EXPLICIT", "CFL_NUMBER": 0.1, "ITER": EXPLICIT_ITERATIONS}
# The fastest of those tried: a fixed or adaptive CFL number from 100 up, and its Newton-Krylov method.
IMPLICIT = {
    "TIME_DISCRE_FLOW": "EULER_IMPLICIT",
    "CFL_NUMBER": 1000,
    "LINEAR_SOLVER": "FGMRES",
    "LINEAR_SOLVER_PREC": "ILU",
    "LINEAR_SOLVER_ERROR": 0.1,
    "LINEAR_SOLVER_ITER": 10,
    "ITER": 3000,
    "CONV_FIELD": "REL_RMS_PRESSURE",
    "CONV_RESIDUAL_MINVAL": -ORDERS,
}


def wing_case(mesh: Path) -> str:
    """Weft's case file."""
    types = {"wing": "wall", "symmetry": "symmetry", "farfield": "farfield"}
    return (
        f"[mesh]\nfile = {json.dumps(str(mesh), ensure_ascii=False)}\n"
        f'[equation]\ntype = "euler"\nangle_of_attack = {ANGLE}\nreference_area = {REFERENCE_AREA}\n'
        + "".join(f'[boundary.{name}]\ntype = "{kind}"\n' for name, kind in types.items())
        + f"[solver]\ntolerance = 1e-{ORDERS}\n"
    )


class Su2:
    def __init__(self, folder: Path, core: int) -> None:
        self._environment = Environment(folder / "environment", ("su2",))
        self._folder = folder
        self._core = core

    def iterate(self, mesh: Path) -> Figures:
        """The fastest explicit iteration. SU2 prints the mean time of its iterations so far."""
        _, history = self._run(mesh, EXPLICIT)
        totals = [row["Time(sec)"] * (i + 1) for i, row in enumerate(history)]
        return {"seconds": min(b - a for a, b in pairwise(totals))}

    def solve(self, mesh: Path) -> Figures:
        cost, history = self._run(mesh, IMPLICIT)
        last = history[-1]
        if last["relrms[P]"] > -ORDERS:
            raise BenchmarkError(f"SU2's residual fell by only {-last['relrms[P]']:.1f} orders.")
        return cost | {"iterations": len(history), "lift": last["CL"], "drag": last["CD"]}

    def _run(self, mesh: Path, method: Figures) -> tuple[Figures, list[dict[str, float]]]:
        variables = self._environment.variables
        # SU2 splits its options at spaces, so it is given names in its own folder.
        (self._folder / "wing.su2").unlink(missing_ok=True)
        (self._folder / "wing.su2").symlink_to(mesh)
        options = COMMON | method | {"MESH_FILENAME": "wing.su2"}
        (self._folder / "wing.cfg").write_text("".join(f"{key}= {value}\n" for key, value in options.items()))
        finished = execute_on([self._core], ["env", "-C", self._folder, "SU2_CFD", "wing.cfg"], variables)
        with (self._folder / "history.csv").open(newline="") as file:
            names, *rows = csv.reader(file, skipinitialspace=True)
        keys = [name.strip(' "') for name in names]
        return finished.cost(), [dict(zip(keys, map(float, row), strict=True)) for row in rows]
