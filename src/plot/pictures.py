"""Which pictures a run has, and how they are saved."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import curves
from fields import draw_field
from matplotlib.figure import Figure
from options import Options, Refusal
from run import Run, reading

# In a file's first 400 bytes, it tells `spare_foreign_files` in io/write_results.cpp that it is no user's own.
MARK = "Drawn by Weft"


class Picture(NamedTuple):
    name: str
    draw: Callable[[Any, Run, Options], bool]
    reason: str = ""  # Why it may have nothing to show.

    def figure(self, run: Run, options: Options) -> Any:
        """None if there is nothing to show."""
        figure = new_figure()
        with reading(run.folder):
            return figure if self.draw(figure, run, options) else None


FIELD = Picture("field", draw_field, "the run wrote no fields")


def new_figure() -> Any:
    return Figure(figsize=(6.4, 4), layout="constrained")


def usual_pictures(run: Run) -> list[Picture]:
    if run.has("growth.csv"):
        return [FIELD, Picture("growth", curves.draw_growth, "the run took no steps")]
    convergence = Picture("convergence", curves.draw_convergence, "the solver recorded no iterations")
    if run.has("surface.csv"):
        surface = Picture("surface", curves.draw_wall_pressure, "the case has no walls")
        return [
            FIELD,
            surface,
            Picture("forces", curves.draw_forces, "the solver recorded no steps"),
            convergence,
        ]
    is_transient = "time" in run.case
    pictures = [
        (True, FIELD),
        (
            is_transient and run.summary.get("reports"),
            Picture("reports", curves.draw_reports, "there is no history"),
        ),
        (run.has("probes.csv"), Picture("probes", curves.draw_probes, "the run took no steps")),
        (is_transient, Picture("history", curves.draw_history, "there is no history")),
        (run.summary.get("lines"), Picture("lines", curves.draw_profiles)),
        (True, convergence),
    ]
    return [picture for applies, picture in pictures if applies]


def chosen_curves(options: Options) -> list[Picture]:
    pictures = [
        (options.line, Picture("lines", curves.draw_chosen_line, FIELD.reason)),
        (options.history, Picture("history", curves.draw_chosen_history)),
    ]
    return [picture for option, picture in pictures if option is not None]


def is_foreign(path: Path) -> bool:
    """Whether a file is there that Weft has not marked."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return MARK.encode() not in file.read(400)


def save(figure: Any, path: Path, dpi: int = 120) -> None:
    kind = path.suffix.lower()[1:]
    if kind not in ("png", "svg", "pdf"):
        raise Refusal(f"{path}: a picture's name must end in .png, .svg or .pdf.")
    figure.savefig(
        path,
        format=kind,
        dpi=dpi if kind == "png" else 250,
        metadata={"Software" if kind == "png" else "Creator": MARK},
    )
    print(path)


def plot(run: Run, options: Options) -> None:
    """With no options, all of the run's pictures. Otherwise those that the options are about."""
    chosen = chosen_curves(options) or ([FIELD] if options.shapes_field() or options.output else [])
    if options.output and len(chosen) > 1:
        raise Refusal("-o names one picture. Draw --line and --history one at a time.")
    for picture in chosen or usual_pictures(run):
        path = options.output or run.folder / f"{picture.name}.png"
        # `weft run` lets a user's own files of these names stay in the folder.
        may_be_foreign = picture.name == "history" or (picture.name == "lines" and "lines" not in run.summary)
        is_taken = not options.output and may_be_foreign and is_foreign(path)
        if not is_taken and (figure := picture.figure(run, options)):
            save(figure, path)
            continue
        reason = "the file of that name is not Weft's; name another with -o" if is_taken else picture.reason
        if chosen:
            raise Refusal(f"no {path.name}: {reason}.")
        print(f"No {path.name}: {reason}.")
