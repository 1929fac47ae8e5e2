"""A steel cube that hangs from one face under its own weight, in Weft and in CalculiX."""

import json
import math
import os
import shutil
from pathlib import Path

from .processes import BenchmarkError, Figures, announce, execute_on

# The direct one is last, since it is stopped once another has been faster.
CALCULIX_SOLVERS = ("ITERATIVE CHOLESKY", "ITERATIVE SCALING", "SPOOLES")
TIMED_OUT = 124


def solid_case(mesh: Path) -> str:
    """Weft's case file."""
    return (
        f"[mesh]\nfile = {json.dumps(str(mesh), ensure_ascii=False)}\n"
        '[equation]\ntype = "elasticity"\nyoung = 210e9\npoisson_ratio = 0.3\nbody_force = [0, 0, -7.7e4]\n'
        "[discretization]\norder = 2\n"
        '[boundary.clamp]\nwhere = "x < 1e-9"\ndisplacement = [0, 0, 0]\n'
    )


def largest_displacement(results: Path) -> float:
    """From a .frd file, whose columns have fixed widths."""
    lines = results.read_text().partition(" -4  DISP")[2].partition("\n -3")[0].splitlines()
    rows = ([float(line[at : at + 12]) for at in (13, 25, 37)] for line in lines if line.startswith(" -1"))
    return max(math.hypot(*row) for row in rows)


class Calculix:
    def __init__(self, folder: Path, core: int) -> None:
        self._folder = folder
        self._core = core

    def solve(self, model: Path) -> Figures:
        """With the fastest of its solvers. `model` is a deck without its step."""
        if shutil.which("ccx") is None:
            raise BenchmarkError("ccx is not on the PATH. On Debian, install calculix-ccx.")
        self._folder.mkdir(parents=True, exist_ok=True)
        best: Figures = {"seconds": 7200}
        for solver in CALCULIX_SOLVERS:
            step = f"*STEP\n*STATIC, SOLVER={solver}\n*DLOAD\nCELLS, GRAV, 1., 0., 0., -1.\n"
            (self._folder / "cube.inp").write_text(
                f"{model.read_text()}{step}*NODE FILE\nU\n*EL FILE\nS\n*END STEP\n"
            )
            limit = ["timeout", math.ceil(best["seconds"])]
            try:
                finished = execute_on(
                    [self._core], [*limit, "env", "-C", self._folder, "ccx", "cube"], os.environ
                )
            except BenchmarkError as error:
                if f"status {TIMED_OUT}" not in str(error):
                    raise
                announce(f"CalculiX's {solver} was stopped after {best['seconds']:.0f} s")
                continue
            if finished.seconds < best["seconds"]:
                best = finished.cost() | {
                    "solver": solver,
                    "maximum": largest_displacement(self._folder / "cube.frd"),
                }
        return best
