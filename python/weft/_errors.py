"""What Weft raises, and warns with."""


class InputError(ValueError):
    """The case, the mesh or an argument is at fault."""

    __module__ = "weft"


class RunError(RuntimeError):
    """The input was sound, but the run could not finish: no convergence, a full disk."""

    __module__ = "weft"


class ResultWarning(UserWarning):
    """A reason to doubt a result. Its summary lists them too."""

    __module__ = "weft"
