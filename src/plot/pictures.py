"""Which pictures a run has, and how they are saved."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import curves
from fields import Missed, draw_field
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
NO_OPTIONS = Options()


def new_figure() -> Any:
    return Figure(figsize=(6.4, 4), layout="constrained")


def field_picture(run: Run, name: str | None) -> Picture:
    """A lone equation has one file for whichever field is chosen, and its flow another for the pressure."""
    if name is None:
        return FIELD
    quantity = run.quantity(name)
    has_own_file = run.is_coupled or quantity in run.shown()[1:]
    return Picture(
        f"field-{quantity.field}" if has_own_file else FIELD.name,
        lambda figure, run, options: draw_field(figure, run, replace(options, field=name)),
        FIELD.reason,
    )


def unless_missed(picture: Picture) -> Picture:
    """For one of several fields, of which a chosen plane may meet only some."""

    def draw(figure: Any, run: Run, options: Options) -> bool:
        try:
            return picture.draw(figure, run, options)
        except Missed:
            return False

    return Picture(picture.name, draw, "--plane meets none of its cells")


def field_pictures(run: Run, options: Options) -> list[Picture]:
    pictures = [field_picture(run, name) for name in run.fields_for(options)]
    may_miss = options.plane and len(pictures) > 1 and run.is_coupled and run.has("solution.xdmf")
    return list(map(unless_missed, pictures)) if may_miss else pictures


def usual_pictures(run: Run, options: Options = NO_OPTIONS) -> list[Picture]:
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
        (
            is_transient and run.summary.get("reports"),
            Picture("reports", curves.draw_reports, "there is no history"),
        ),
        (run.has("probes.csv"), Picture("probes", curves.draw_probes, "the run took no steps")),
        (is_transient, Picture("history", curves.draw_history, "there is no history")),
        (run.summary.get("lines"), Picture("lines", curves.draw_profiles, "no line meets a field")),
        (run.summary.get("adapt"), Picture("adapt", curves.draw_adaptation)),
        (True, convergence),
    ]
    return field_pictures(run, options) + [picture for applies, picture in pictures if applies]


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


def chosen_pictures(run: Run, options: Options) -> list[Picture]:
    """Those that the options are about."""
    if chosen := chosen_curves(options):
        if options.output and len(chosen) > 1:
            raise Refusal("-o names one picture. Draw --line and --history one at a time.")
        return chosen
    if options.output and options.field is None and run.is_mixed:
        return [field_picture(run, run.only_field("-o"))]
    return field_pictures(run, options) if options.shapes_field() or options.output else []


def may_be_foreign(picture: Picture, run: Run) -> bool:
    """`weft run` lets a user's own files of these names stay in the folder."""
    is_own_line = picture.name == "lines" and "lines" not in run.summary
    return is_own_line or picture.name in ("history", "adapt") or picture.name.startswith("field-")


def plot(run: Run, options: Options) -> None:
    """With no options, all of the run's pictures. Otherwise those that the options are about."""
    chosen = chosen_pictures(run, options)
    # Of the fields of a coupled case, it is enough that one can be drawn.
    spare = len(chosen) - 1 if chosen and not chosen_curves(options) else 0
    for picture in chosen or usual_pictures(run, options):
        path = options.output or run.folder / f"{picture.name}.png"
        is_taken = not options.output and may_be_foreign(picture, run) and is_foreign(path)
        if not is_taken and (figure := picture.figure(run, options)):
            save(figure, path)
            continue
        reason = "the file of that name is not Weft's; name another with -o" if is_taken else picture.reason
        if chosen and (spare := spare - 1) < 0:
            raise Refusal(f"no {path.name}: {reason}.")
        print(f"No {path.name}: {reason}.")
