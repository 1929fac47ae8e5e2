"""Python's values as the text of a case file."""

import json
import os
from collections.abc import Mapping, Sequence

import numpy as np

from ._errors import InputError


def quoted(text: str) -> str:
    """JSON's strings are TOML's, but for the one control character that it leaves as it is."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def value_text(value: object, place: str) -> str:
    match value:
        case np.ndarray() | np.generic():
            return value_text(value.tolist(), place)
        case bool():
            return str(value).lower()
        case int() | float():
            return repr(value)
        case str() | os.PathLike():
            return quoted(os.fspath(value))
        case Mapping():
            entries = (f"{quoted(str(k))} = {value_text(v, f'{place}.{k}')}" for k, v in value.items())
            return "{" + ", ".join(entries) + "}"
        case Sequence():
            return "[" + ", ".join(value_text(item, place) for item in value) + "]"
    raise InputError(
        f"{place} is {value!r}, which a case cannot hold. Give a number, a formula as text, or a list."
    )


def case_text(case: Mapping[str, object]) -> str:
    return "".join(f"{quoted(str(key))} = {value_text(value, key)}\n" for key, value in case.items())


def overrides(keys: Mapping[str, object] | None, parameters: Mapping[str, object] | None = None) -> list[str]:
    """As `--set` takes them."""
    named = {f"parameters.{name}": value for name, value in (parameters or {}).items()}
    return [f"{key}={value_text(value, key)}" for key, value in {**(keys or {}), **named}.items()]
