"""Finite elements for heat and transport: any case of `weft run`, with its results as NumPy arrays."""

import os

# GNU OpenMP reads this as it loads. With its own default, idle threads stall other work on their cores.
if "GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ:
    from . import _core
else:
    os.environ["GOMP_SPINCOUNT"] = "3000"
    from . import _core

    del os.environ["GOMP_SPINCOUNT"]

from ._errors import InputError, ResultWarning, RunError
from ._mesh import Mesh
from ._model import Model, run
from ._result import Result

__version__ = _core.version
__all__ = ["InputError", "Mesh", "Model", "Result", "ResultWarning", "RunError", "run"]
