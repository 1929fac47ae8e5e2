"""Running a case, once or many times."""

import os
import sys
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._case import case_text, overrides
from ._errors import InputError, ResultWarning
from ._mesh import Mesh, mesh_arrays
from ._result import Result, result_of

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from scipy.sparse import csr_matrix

Path = str | os.PathLike[str]
Keys = Mapping[str, Any]
Device = Literal["cpu", "opencl", "all"]
DEVICES = ["cpu", "opencl", "all"]


class Printer:
    """Prints the report, and each notice once. Warnings come from the summary."""

    def __init__(self) -> None:
        self.seen: set[str] = set()

    def __call__(self, raw: bytes) -> None:
        line = raw.decode(errors="replace")
        if not line.startswith(("notice: ", "warning: ")):
            print(line, flush=True)
        elif line.startswith("notice: ") and line not in self.seen:
            self.seen.add(line)
            print(line, file=sys.stderr)


def handle_of(comm: "Intracomm | None") -> int | None:
    if comm is None:
        return None
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Comm):
        raise InputError(f"comm must be a communicator of mpi4py, not {comm!r}.")
    theirs, ours = (
        text.strip("\0").splitlines()[0] for text in (mpi.Get_library_version(), _core.mpi_library())
    )
    if theirs != ours:
        raise InputError(f"mpi4py is built for {theirs}, and Weft for {ours}. Build both for one MPI.")
    return int(comm.py2f())


def simulation(
    case: Path | Keys,
    keys: Keys | None,
    mesh: Mesh | None,
    comm: "Intracomm | None",
    threads: int | None,
    device: Device,
    verbose: bool,
    keeps_mesh: bool,
) -> _core.Simulation:
    if not isinstance(case, str | os.PathLike | Mapping):
        raise InputError(f"the case must be the path of a file or a dict, not {case!r}.")
    if not isinstance(mesh, Mesh | None):
        raise InputError(
            f"mesh must be a weft.Mesh(points, cells), not {type(mesh)}. A case names a mesh file."
        )
    if device not in DEVICES:
        raise InputError(f"device must be one of {', '.join(DEVICES)}, not {device!r}.")
    file, text = (None, case_text(case)) if isinstance(case, Mapping) else (case, "")
    arrays = None if mesh is None else mesh_arrays(mesh)
    settings = (overrides(keys), threads or 0, DEVICES.index(device), keeps_mesh, verbose)
    return _core.Simulation(file, text, arrays, handle_of(comm), *settings, Printer())


def folder(path: Path | None, name: str) -> Path | None:
    if not isinstance(path, str | os.PathLike | None):
        raise InputError(f"{name} must be the path of a folder, not {path!r}.")
    return path


def warned(result: Result) -> Result:
    for warning in result.summary["warnings"]:
        warnings.warn(f"{warning['text']} [{warning['code']}]", ResultWarning, stacklevel=3)
    return result


def run(
    case: Path | Keys,
    set: Keys | None = None,
    *,
    output: Path | None = None,
    restart: Path | None = None,
    series: bool = False,
    mesh: Mesh | None = None,
    comm: "Intracomm | None" = None,
    threads: int | None = None,
    device: Device = "cpu",
    verbose: bool = False,
) -> Result:
    """Solves a case once. The arguments are those of `Model` and of `Model.solve`."""
    once = simulation(case, set, mesh, comm, threads, device, verbose, keeps_mesh=False)
    return warned(result_of(once.run([], folder(output, "output"), folder(restart, "restart"), series), mesh))


class Model:
    """A case that is checked, on a mesh that is read and partitioned once. Every call is collective.

    case: the path of a case file, or a dict with its sections.
    set: keys to override, as in {"boundary.fins.transfer": 50}.
    mesh: arrays in place of the case's file. Each rank passes a slice, or one passes all and the others None.
    comm: mpi4py's; by default all the ranks that were started.
    threads, device: as `weft run` takes them.
    verbose: whether to print the report of `weft run`.
    """

    __module__ = "weft"

    def __init__(
        self,
        case: Path | Keys,
        set: Keys | None = None,
        *,
        mesh: Mesh | None = None,
        comm: "Intracomm | None" = None,
        threads: int | None = None,
        device: Device = "cpu",
        verbose: bool = False,
    ) -> None:
        self._simulation = simulation(case, set, mesh, comm, threads, device, verbose, keeps_mesh=True)
        self._simulation.check()
        self._mesh = mesh

    def solve(
        self,
        parameters: Keys | None = None,
        *,
        set: Keys | None = None,
        output: Path | None = None,
        restart: Path | None = None,
        series: bool = False,
    ) -> Result:
        """Solves the case, with other parameters or keys for this call alone.

        output: a folder for the files of `weft run`. Without it nothing is written.
        restart: a checkpoint to go on from, or its folder.
        series: whether to keep all the times that `weft run` would write, and not only the last.
        """
        found = self._simulation.run(
            overrides(set, parameters), folder(output, "output"), folder(restart, "restart"), series
        )
        return warned(result_of(found, self._mesh))

    def assemble(
        self, parameters: Keys | None = None, *, set: Keys | None = None, fixed: bool = True
    ) -> "tuple[csr_matrix, NDArray[np.float64]]":
        """The steady matrix and right side at t = 0, with a row for each of a result's points.

        Only for one Poisson or convection-diffusion [equation] with continuous elements, and no [adapt].

        fixed: whether the boundaries' values are applied, by symmetric elimination.
        """
        from scipy.sparse import csr_matrix  # Nothing else needs SciPy, which is slow to import.

        values, columns, starts, right_side = self._simulation.assemble(overrides(set, parameters), fixed)
        return csr_matrix((values, columns, starts), shape=(len(right_side),) * 2), right_side
