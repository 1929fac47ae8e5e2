"""A folder of results: its summary, its case, its tables, and what to call its fields."""

import csv
import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from equations import Equation, Quantity, equations_of
from options import Array, Options, Refusal

RESULTS = ("summary.json", "solution.xdmf", "convergence.csv", "probes.csv", "surface.csv", "growth.csv")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        ElementTree.ParseError,
        csv.Error,
    ) as error:
        raise Refusal(f"cannot read {path}: {error}") from error


class Run:
    """One that was stopped has no summary."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not any(map(self.has, RESULTS)):
            raise Refusal(
                f"no results in {folder}. Give the output folder of `weft run`, or of a collected study."
            )
        with reading(folder / "summary.json"):
            self.summary: dict[str, Any] = dict(json.loads(self.text("summary.json") or "{}"))
        with reading(folder / "case.toml"):
            self.case = tomllib.loads(self.text("case.toml"))
            self.equations = equations_of(self.case, self.summary)
        self.is_coupled = "field" in self.case
        # Its results are fields of several kinds, which cannot share an axis.
        self.is_mixed = self.is_coupled or self.equations[0].is_vector

    def has(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def text(self, name: str) -> str:
        return (self.folder / name).read_text("utf-8") if self.has(name) else ""

    def columns(self, name: str) -> dict[str, Array]:
        """Those of a CSV file, by name; none if it has no rows."""
        if not self.has(name):
            return {}
        with reading(self.folder / name), (self.folder / name).open(newline="", encoding="utf-8") as file:
            rows = [row for row in csv.reader(file) if row]
            if len(rows) < 2 or len(rows[0]) < 2:
                return {}
            kinds = {"wall": str} if name == "surface.csv" else {}
            return {
                title: np.array(cells, kinds.get(title, float)) for title, *cells in zip(*rows, strict=True)
            }

    def quantity(self, name: str) -> Quantity:
        """What a field or a column of that name holds. The regions belong to no field of a coupled case."""
        found = (quantity for equation in self.equations if (quantity := equation.find(name)))
        return next(found, Quantity(Equation("", {}, {}), name))

    def shown(self) -> list[Quantity]:
        return [quantity for equation in self.equations for quantity in equation.shown()]

    def fields_for(self, options: Options) -> list[str | None]:
        """The names of the fields to draw, where None is the solution. A range or a label suits only one."""
        if options.field is not None or not self.is_mixed:
            return [options.field]
        names: list[str | None] = [quantity.field for quantity in self.shown()]
        if options.range is None and options.label is None:
            return names
        return [self.only_field("--range" if options.range else "--label")]

    def only_field(self, option: str) -> str:
        """The first of a lone equation, for an option that is about one picture."""
        names = [quantity.field for quantity in self.shown()]
        if len(self.equations) > 1:
            raise Refusal(f"{option} is for one field. Choose it with --field, such as {', '.join(names)}.")
        return names[0]


def plain(text: str) -> str:
    """A user's text, in which matplotlib will not look for formulas."""
    return text.replace("$", r"\$")
