"""The options of `weft plot` and `weft report`, from the words that the user typed."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Array = Any  # numpy's own array types differ too much between its versions.

# The turn about z and the tilt above the xy plane, in degrees, of a camera on each axis.
AXIS_VIEWS = {"x": (90, 0), "-x": (-90, 0), "y": (180, 0), "-y": (0, 0), "z": (0, 90), "-z": (0, -90)}


class Refusal(Exception):
    """The user's input is at fault. The text names the cause and the way out."""


@dataclass(frozen=True)
class Options:
    output: Path | None = None
    field: str | None = None
    time: float | None = None
    plane: tuple[int, float | None] | None = None  # The axis across it, and its position on that.
    view: tuple[float, ...] | None = None
    range: tuple[float, ...] | None = None
    label: str | None = None
    line: tuple[tuple[float, ...], ...] | None = None
    history: str | None = None
    axis: str | None = None

    def shapes_field(self) -> bool:
        return any(
            option is not None for option in (self.field, self.time, self.plane, self.view, self.range)
        )


def numbers(text: str, *counts: int) -> tuple[float, ...]:
    values = tuple(float(word) for word in text.split(","))
    if len(values) not in counts or not all(map(math.isfinite, values)):
        raise ValueError(text)
    return values


def plane_of(text: str) -> tuple[int, float | None]:
    axis, equals, position = text.partition("=")
    return ["x", "y", "z"].index(axis.strip()), numbers(position, 1)[0] if equals else None


def range_of(text: str) -> tuple[float, ...]:
    low, high = numbers(text, 2)
    if low >= high:
        raise ValueError(text)
    return low, high


def line_of(text: str) -> tuple[tuple[float, ...], ...]:
    start, end = (numbers(point, 2, 3) for point in text.split(":"))
    if len(start) != len(end) or start == end:
        raise ValueError(text)
    return start, end


def axis_of(text: str) -> str:
    if text not in ("log", "linear"):
        raise ValueError(text)
    return text


READERS: dict[str, tuple[Any, str]] = {
    "output": (Path, ""),
    "time": (lambda text: numbers(text, 1)[0], "a number"),
    "plane": (plane_of, "x, y or z, or a plane such as z=0.01"),
    "view": (
        lambda text: AXIS_VIEWS.get(text.removeprefix("+")) or numbers(text, 2),
        "an axis such as z or -x, or a turn and a tilt in degrees, such as 30,20",
    ),
    "range": (range_of, "two rising numbers, such as 20,80"),
    "line": (line_of, "two different points, such as 0,0,0:1,0,0"),
    "axis": (axis_of, "log or linear"),
}


def read_options(words: list[str]) -> Options:
    """Each word is NAME=VALUE."""
    values = {}
    for name, _, text in (word.partition("=") for word in words):
        read, expected = READERS.get(name, (str, ""))
        try:
            values[name] = read(text)
        except ValueError:
            raise Refusal(f"--{name} must be {expected}, not {text!r}.") from None
    return Options(**values)
