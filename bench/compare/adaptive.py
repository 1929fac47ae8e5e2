"""ISO 10211's iron bar to a tolerance: by adaptive refinement, and by uniform refinement of the same mesh."""

import itertools
import json
from pathlib import Path

from .processes import BenchmarkError, Figures
from .weft import Weft

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/iron-bar.toml"
# In watts, from DOLFINx's solution of degree 4 on a graded mesh.
LOSS = 0.53998
TOLERANCE = 5e-4


def example_on(mesh: Path, order: int, refine: int | None = None) -> str:
    """With `refine`, in place of its [adapt]."""
    text = EXAMPLE.read_text().replace(
        '"../meshes/iron-bar.geo"', f"{json.dumps(str(mesh))}\nrefine = {refine or 0}"
    )
    return f"[discretization]\norder = {order}\n" + (text if refine is None else text.partition("[adapt]")[0])


def run(weft: Weft, text: str) -> Figures:
    """Timed by Weft itself."""
    weft.folder.mkdir(parents=True, exist_ok=True)
    case = weft.folder / "iron-bar.toml"
    case.write_text(text)
    summary = weft.solve(case)["summary"]
    error = abs(summary["reports"]["loss"] / LOSS - 1)
    return {
        "seconds": summary["seconds"]["total"],
        "error": error,
        "unknowns": summary["unknowns"],
        "summary": summary,
    }


def adaptive(weft: Weft, mesh: Path) -> Figures:
    """With the time of a plain run on its last mesh."""
    found = min((run(weft, example_on(mesh, 2)) for _ in range(3)), key=lambda one: one["seconds"])
    if found["error"] > TOLERANCE:
        raise BenchmarkError(f"the adaptive run is off by {found['error']:.1e}.")
    last = weft.convert(weft.folder / "iron-bar.out/adapted.xdmf")
    return found | {"last_solve": min(run(weft, example_on(last, 2, 0))["seconds"] for _ in range(3))}


def uniform(weft: Weft, mesh: Path) -> Figures:
    """The one run that first meets the tolerance. Order 1 is given up once it takes longer than order 2."""
    best: Figures | None = None
    for order in (2, 1):
        for refine in itertools.count():
            found = run(weft, example_on(mesh, order, refine)) | {"order": order}
            if found["error"] <= TOLERANCE and (best is None or found["seconds"] < best["seconds"]):
                best = found
            # Each level has eight times the cells.
            if best is not None and (found["error"] <= TOLERANCE or 6 * found["seconds"] > best["seconds"]):
                break
    return best or {}
