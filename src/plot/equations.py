"""The equations of a case, and what to call the quantities that they write."""

from dataclasses import dataclass
from typing import Any

import numpy as np

TEMPERATURES = {"K": "K", "degC": "°C"}
TITLES = {
    "phase": "phase (0 is solid)",
    "concentration": "mole fraction of the solute",
    "von_mises": "von Mises stress",
    "estimate": "share of the estimated error",
}
# What an equation of each type writes, as a lone [equation] names it. The first is its unknown.
PARTS = {
    "elasticity": ("displacement", "stress", "von_mises"),
    "navier-stokes": ("velocity", "pressure"),
    "euler": ("pressure",),
    "solidification": ("phase",),
}
SCALAR_PARTS = ("u", "flux")


@dataclass(frozen=True, eq=False)
class Equation:
    """A case's [equation], which has no name, or one of its [field.NAME]."""

    name: str
    keys: dict[str, Any]  # With the tables of its boundaries and its discretization.
    summary: dict[str, Any]

    @property
    def type(self) -> str:
        return str(self.keys.get("type", ""))

    @property
    def unit(self) -> str:
        return str(self.keys.get("unit", ""))

    @property
    def parts(self) -> tuple[str, ...]:
        return PARTS.get(self.type, SCALAR_PARTS)

    @property
    def is_scalar(self) -> bool:
        return self.type not in PARTS

    @property
    def is_vector(self) -> bool:
        return self.type in ("elasticity", "navier-stokes")

    @property
    def regions(self) -> list[str]:
        """Where it lives; none if everywhere."""
        return [str(region) for region in self.keys.get("regions", [])]

    @property
    def unknown(self) -> "Quantity":
        return Quantity(self, self.parts[0])

    def shown(self) -> list["Quantity"]:
        """Those that get a picture unasked."""
        parts = {"elasticity": ("von_mises",), "navier-stokes": self.parts}.get(self.type, self.parts[:1])
        return [Quantity(self, part) for part in parts]

    def find(self, name: str) -> "Quantity | None":
        """By its name in the fields' file, as frame_stress.xx, or in formulas and tables, as frame.xx."""
        stem, _, suffix = name.partition(".")
        if not self.name:
            return Quantity(self, stem, suffix)
        if stem == self.name and suffix in self.parts[1:]:
            return Quantity(self, suffix)
        if stem == self.name and self.type == "elasticity" and len(suffix) == 2:
            return Quantity(self, "stress", suffix)
        return next((Quantity(self, p, suffix) for p in self.parts if Quantity(self, p).field == stem), None)


@dataclass(frozen=True)
class Quantity:
    """Something that an equation writes, or one component of it."""

    equation: Equation
    part: str  # As a lone equation names it.
    component: str = ""

    @property
    def field(self) -> str:
        """Its name in the fields' file, with the component after a dot."""
        owner = self.equation.name
        stem = self.part if not owner else owner if self.is_unknown else f"{owner}_{self.part}"
        return f"{stem}.{self.component}" if self.component else stem

    @property
    def is_unknown(self) -> bool:
        return self.part == self.equation.parts[0]

    @property
    def kind(self) -> str:
        """Its title whatever the component. Weft has no units, so only a stated one tells what u is."""
        owner, unit = self.equation.name, self.equation.unit
        if self.part != "u":
            is_heat = self.part == "flux" and unit in TEMPERATURES
            return self.owned("heat flux" if is_heat else TITLES.get(self.part, self.part))
        if unit in TEMPERATURES:
            return f"temperature {owner}".strip()
        if unit.partition("/")[0].endswith(("mol", "g")) or unit == "ppm":
            return f"concentration {owner}".strip()
        return owner or "u"

    @property
    def title(self) -> str:
        if self.part == "stress" and self.component:
            return self.owned(f"stress {self.component}")
        if self.component:
            return f"{self.kind} along {self.component}"
        if self.part == "velocity" and self.equation.is_vector:
            return self.owned("speed")
        return self.owned("norm of the stress") if self.part == "stress" else self.kind

    @property
    def unit(self) -> str:
        return TEMPERATURES.get(self.equation.unit, self.equation.unit) if self.part == "u" else ""

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.title, self.unit]))

    @property
    def kind_label(self) -> str:
        """For an axis that the components share."""
        return ", ".join(filter(None, [self.kind, self.unit]))

    @property
    def bounds(self) -> tuple[float, float]:
        """What the data allow, where a warning says that u has left it."""
        if self.part != "u":
            return -np.inf, np.inf
        allowed = self.equation.summary.get("allowed", {})
        low, high = allowed.get("min"), allowed.get("max")
        absolute_zero = {"K": 0, "degC": -273.15}.get(self.equation.unit, -np.inf) if allowed else -np.inf
        return absolute_zero if low is None else max(low, absolute_zero), np.inf if high is None else high

    def owned(self, title: str) -> str:
        return f"{title} of {self.equation.name}" if self.equation.name else title


def equations_of(case: dict[str, Any], summary: dict[str, Any]) -> list[Equation]:
    if "field" not in case:
        tables = {key: case[key] for key in ("boundary", "discretization") if key in case}
        return [Equation("", case.get("equation", {}) | tables, summary)]
    summaries = summary.get("fields", {})
    return [Equation(name, keys, summaries.get(name, {})) for name, keys in case["field"].items()]
