"""Finds a plate's conductivity and its transfer coefficient from four measured temperatures.

    PYTHONPATH=build/python /usr/bin/python3 examples/fit.py

The plate is heated unevenly from below, cooled above and insulated at its ends. A wire along each edge of its
section measures that edge's mean temperature. One solve gives all four means and, by their adjoints, their
derivatives by both parameters, so the fit needs no finite differences.

The measurements are synthetic: they come from the closed form of this problem, rounded to 0.01 K.
"""

import math
from functools import lru_cache

import numpy as np
import weft
from numpy.typing import NDArray
from scipy.optimize import least_squares

WIDTH, HEIGHT = 0.1, 0.04  # m
HEATING = 2e4  # W/m², on average
AMBIENT = 20  # °C
EDGES = ("xmin", "xmax", "ymin", "ymax")
TRUE = {"k": 15.0, "h": 400.0}  # W/(m K) and W/(m² K). Only the synthetic measurements know them.
GUESS = {"k": 100.0, "h": 50.0}

CASE = {
    "parameters": GUESS,
    "mesh": {"box": {"cells": [20, 8], "size": [WIDTH, HEIGHT], "element": "quad"}},
    "discretization": {"order": 2},
    "equation": {"type": "poisson", "unit": "degC", "diffusivity": "k"},
    "boundary": {
        "ymin": {"flux": f"{HEATING} * (1 + cos(pi * x / {WIDTH}))"},
        "ymax": {"transfer": "h", "ambient": AMBIENT},
    },
    "report": {edge: {"mean": "u", "over": edge} for edge in EDGES},
    "output": {"sensitivities": list(GUESS), "fields": False},
}


def synthetic_measurements(k: float, h: float) -> dict[str, float]:
    """With s the depth and m = pi / WIDTH, the temperature above the ambient one is

    HEATING (1/h + s/k) + amplitude cos(m x) (cosh(m s) + biot sinh(m s)).
    """
    m = math.pi / WIDTH
    biot, sinh, cosh = h / (k * m), math.sinh(m * HEIGHT), math.cosh(m * HEIGHT)
    amplitude = HEATING / (k * m * (sinh + biot * cosh))
    wave = amplitude * (sinh + biot * (cosh - 1)) / (m * HEIGHT)
    top, drop = AMBIENT + HEATING / h, HEATING * HEIGHT / k
    means = {"xmin": top + drop / 2 + wave, "xmax": top + drop / 2 - wave, "ymin": top + drop, "ymax": top}
    return {edge: round(mean, 2) for edge, mean in means.items()}


def fit(measured: dict[str, float]) -> dict[str, float]:
    """The unknowns are the parameters' logarithms, which keeps them positive and of one scale."""
    model = weft.Model(CASE)

    @lru_cache(maxsize=1)  # SciPy asks for the misfits and then for their Jacobian, at the same point.
    def solve(*logarithms: float) -> weft.Result:
        parameters = dict(zip(GUESS, map(math.exp, logarithms), strict=True))
        result = model.solve(parameters)
        worst = max(abs(result.reports[edge] - measured[edge]) for edge in EDGES)
        print(f"k = {parameters['k']:8.3f}, h = {parameters['h']:8.3f}: off by up to {worst:.3f} K")
        return result

    def misfits(logarithms: NDArray[np.float64]) -> list[float]:
        return [solve(*logarithms).reports[edge] - measured[edge] for edge in EDGES]

    def jacobian(logarithms: NDArray[np.float64]) -> NDArray[np.float64]:
        slopes = solve(*logarithms).sensitivities
        return np.array([[slopes[edge][name] for name in GUESS] for edge in EDGES]) * np.exp(logarithms)

    found = least_squares(misfits, np.log(list(GUESS.values())), jacobian, xtol=1e-5)
    if not found.success:
        raise RuntimeError(found.message)
    return dict(zip(GUESS, map(math.exp, found.x), strict=True))


if __name__ == "__main__":
    for name, value in fit(synthetic_measurements(**TRUE)).items():
        print(f"{name} = {value:.5g}; the measurements were made with {TRUE[name]:g}")
