"""The examples of assemblies give the values in docs/examples.md, which are derived here without Weft."""

import csv
import math
from itertools import pairwise

import numpy as np
from pytest import approx
from scipy import sparse
from scipy.sparse.linalg import spsolve
from test_examples import plot, run

STEFAN_BOLTZMANN = 5.670374419e-8


def module_resistance(fineness):
    """Of a quarter of the power module, by finite volumes on a graded grid. Lengths are in millimetres."""
    grading = (1 - np.cos(np.linspace(0, math.pi, 2 * fineness + 1))) / 2
    width = np.concatenate([(b - a) * np.diff(grading) for a, b in pairwise([0, 5, 10, 20])])
    # From the case up: thickness, side, conductivity, and the resistance of the solder below.
    layers = [
        (2, 20, 390, 0),
        (1, 20, 390, 0),
        (0.3, 10, 390, 4e-6),
        (0.38, 10, 24, 0),
        (0.3, 10, 390, 0),
        (0.2, 5, 148, 1e-6),
    ]
    height, side, conductivity, solder = np.repeat(np.array(layers), fineness, axis=0).T
    solder[np.arange(len(solder)) % fineness > 0] = 0
    x = np.cumsum(width) - width / 2
    inside = np.maximum.outer(x, x)[:, :, None] < side
    sizes = [1e-3 * size for size in np.meshgrid(width, width, height / fineness, indexing="ij")]
    areas = [math.prod(sizes) / size for size in sizes]
    halves = [size / (2 * conductivity * area) for size, area in zip(sizes, areas, strict=True)]
    number = np.cumsum(inside).reshape(inside.shape) - 1
    matrix = sparse.diags(np.where(np.arange(len(side)) == 0, 1 / halves[2], 0)[inside])
    for axis in range(3):
        low, high = ((slice(None),) * axis + (part,) for part in (slice(-1), slice(1, None)))
        resistance = halves[axis][low] + (halves[axis] + (axis == 2) * solder / areas[2])[high]
        both = inside[low] & inside[high]
        identity = sparse.identity(inside.sum(), format="csr")
        difference = identity[number[low][both]] - identity[number[high][both]]
        matrix = matrix + difference.T @ sparse.diags(1 / resistance[both]) @ difference
    power = np.zeros(inside.shape)
    power[:, :, -1] = inside[:, :, -1] * areas[2][:, :, -1] / 1e-4
    rise = spsolve(matrix.tocsc(), power[inside], permc_spec="MMD_AT_PLUS_A") + (power * halves[2])[inside]
    return 4 * power[inside] @ rise


def test_power_module(tmp_path):
    summary = run("power-module", tmp_path)
    coarse, fine = module_resistance(2), module_resistance(4)
    assert summary["reports"]["impedance"] == approx(fine + (fine - coarse) / 3, rel=5e-3)
    with open(tmp_path / "history.csv", newline="") as file:
        impedance = {float(row["t"]): float(row["impedance"]) for row in csv.DictReader(file)}
    for time in (1e-6, 1e-5, 1e-4):
        assert impedance[time] == approx(2 / 1e-4 * math.sqrt(time / (math.pi * 148 * 1.66e6)), rel=3e-3)
    plot(tmp_path, "field", "reports", "history")


def test_iso_10211(tmp_path):
    summary = run("iso-10211", tmp_path)
    assert summary["probes"] == approx([7.1, 0.8, 7.9, 6.3, 0.8, 16.4, 16.3, 16.8, 18.3], abs=0.1)
    assert summary["inflow"]["inside"] == approx(9.5, abs=0.1)
    plot(tmp_path, "field", "convergence", "lines")


def test_composite(tmp_path):
    share, contrast = 0.5, (1 + 10) / (1 - 10)
    series = (
        contrast
        + share
        - 0.305827 * share**4 * contrast / (contrast**2 - 1.402958 * share**8)
        - 0.013362 * share**8 / contrast
    )
    assert run("composite", tmp_path)["inflow"]["right"] == approx(1 - 2 * share / series, rel=2e-4)


def test_furnace(tmp_path):
    # The part of its view that the heater fills, for each point round the load, in units of their radius.
    normal = np.exp(1j * np.linspace(0, 2 * math.pi, 2000, endpoint=False))
    way = (4 - normal) / normal
    edges = np.angle(way) + np.outer([-1, 1], np.arcsin(1 / abs(way)))
    local = np.ptp(np.sin(np.clip(edges, -math.pi / 2, math.pi / 2)), axis=0) / 2
    seen = local.mean()
    # The load reflects where the radiation falls, and emits the rest evenly.
    returned = 0.6 * (local**2).mean() + 0.4 * seen**2
    heater = 7000 / (0.04 * math.pi * STEFAN_BOLTZMANN * (1 - returned))
    bore = 400 + 7000 * math.log(1.2) / (2 * math.pi * 390)
    means = {name: values["mean"] for name, values in run("furnace", tmp_path)["by_boundary"].items()}
    assert means["heater skin"] == approx((bore**4 + heater) ** 0.25, abs=0.2)
    assert means["load skin"] == approx((bore**4 + seen * heater) ** 0.25, abs=0.2)
