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
from options import Array, Refusal

RESULTS = ("summary.json", "solution.xdmf", "convergence.csv", "probes.csv", "surface.csv", "growth.csv")
TEMPERATURES = {"K": "K", "degC": "°C"}
TITLES = {"phase": "phase (0 is solid)", "concentration": "mole fraction of the solute"}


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
        self.unit = str(self.case.get("equation", {}).get("unit", ""))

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

    def name_of(self, field: str) -> str:
        """Weft has no units of its own, so only that of u, which the case may state, tells what u is."""
        name, dot, component = field.partition(".")
        if name == "u" and self.unit in TEMPERATURES:
            return "temperature"
        if name == "u" and (self.unit.partition("/")[0].endswith(("mol", "g")) or self.unit == "ppm"):
            return "concentration"
        title = "heat flux" if name == "flux" and self.unit in TEMPERATURES else TITLES.get(name, name)
        return f"{title} along {component}" if dot else title

    def unit_of(self, field: str) -> str:
        return TEMPERATURES.get(self.unit, self.unit) if field == "u" else ""

    def label_of(self, field: str) -> str:
        return ", ".join(filter(None, [self.name_of(field), self.unit_of(field)]))

    def bounds_of(self, field: str) -> tuple[float, float]:
        """What the data allow, where a warning says that u has left it."""
        if field != "u":
            return -np.inf, np.inf
        allowed = self.summary.get("allowed", {})
        low, high = allowed.get("min"), allowed.get("max")
        absolute_zero = {"K": 0, "degC": -273.15}.get(self.unit, -np.inf) if allowed else -np.inf
        return absolute_zero if low is None else max(low, absolute_zero), np.inf if high is None else high


def plain(text: str) -> str:
    """A user's text, in which matplotlib will not look for formulas."""
    return text.replace("$", r"\$")
