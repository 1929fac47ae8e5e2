"""The rows of the table: what each compares, its target, and the check that both sides did the same work."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .measurements import Measurements
from .plate import COARSE, FINE, percent_error
from .processes import BenchmarkError, Figures

# The solvers stop at a relative residual of 1e-8, each in its own norm.
SOLUTION_TOLERANCE = 1e-6
# The two codes differ in their artificial compressibility, and at the walls.
LIFT_TOLERANCE = 0.2
# No quadrature is exact on curved cells: rules of degree 2 to 5 move the coarse plate's mean by up to 3e-5.
PLATE_TOLERANCE = 5e-5
# CalculiX chooses the tolerance of its iterations itself, and writes six digits.
CALCULIX_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Comparison:
    weft: float
    peer: float
    peer_name: str
    unit: str
    cells: int | None = None


@dataclass(frozen=True)
class Ratio:
    of: Callable[[Comparison], float]
    text: str
    higher_is_better: bool


SPEED_UP = Ratio(lambda both: both.peer / both.weft, "{:.1f} x as fast", higher_is_better=True)
SLOW_DOWN = Ratio(lambda both: both.weft / both.peer, "{:.1f} x the time", higher_is_better=False)
GROWTH = Ratio(lambda both: both.weft / both.peer, "{:.2f} x", higher_is_better=False)
FOOTPRINT = Ratio(lambda both: both.weft / both.peer, "{:.0%}", higher_is_better=False)
EFFICIENCY = Ratio(lambda both: both.weft / both.peer, "{:.0%}", higher_is_better=True)


@dataclass(frozen=True)
class Row:
    title: str
    compare: Callable[[Measurements], Comparison]
    ratio: Ratio = SPEED_UP
    target: float | None = None


def require_agreement(key: str, weft: Figures, peer: Figures, peer_name: str, tolerance: float) -> None:
    if not math.isclose(weft[key], peer[key], rel_tol=tolerance):
        raise BenchmarkError(f'Weft and {peer_name} disagree: "{key}" is {weft[key]} against {peer[key]}.')


def assembly(peer_name: str, equation: str, mesh: str, measure: Measurements) -> Comparison:
    weft, peer = (measure.assembly(code, equation, mesh) for code in ("Weft", peer_name))
    require_agreement("items", weft, peer, peer_name, tolerance=0)
    return Comparison(weft["ns_per_item"], peer["ns_per_item"], peer_name, "ns/cell")


def prism_assembly(measure: Measurements) -> Comparison:
    weft, peer = (measure.job(code, "prisms", repetitions=1) for code in ("Weft", "MFEM"))
    require_agreement("maximum", weft, peer, "MFEM", SOLUTION_TOLERANCE)
    return assembly("MFEM", "poisson", "prisms", measure)


def dg_assembly(equation: str, measure: Measurements) -> Comparison:
    weft, peer = (measure.dg_assembly(code, equation) for code in ("Weft", "DOLFINx"))
    require_agreement("items", weft, peer, "DOLFINx", tolerance=0)
    # Upwinding has a kink where the flow turns, which the two quadrature rules meet differently.
    require_agreement("integral", weft, peer, "DOLFINx", SOLUTION_TOLERANCE if equation == "dg" else 1e-4)
    return Comparison(weft["ns_per_item"] / 1e3, peer["ns_per_item"] / 1e3, "DOLFINx", "µs/cell")


def expression_assembly(measure: Measurements) -> Comparison:
    varying, constant = (measure.assembly("Weft", each, "tetrahedra") for each in ("expression", "poisson"))
    return Comparison(varying["ns_per_item"], constant["ns_per_item"], "Weft, constant source", "ns/cell")


def job(
    peer_name: str, mesh: str, measure: Measurements, key: str = "seconds", unit: str = "s", ranks: int = 1
) -> Comparison:
    weft, peer = (measure.job(code, mesh, ranks=ranks) for code in ("Weft", peer_name))
    require_agreement("maximum", weft, peer, peer_name, SOLUTION_TOLERANCE)
    return Comparison(weft[key], peer[key], peer_name, unit)


def plate_jobs(cell_size: float, measure: Measurements) -> tuple[Figures, Figures]:
    weft, peer = measure.plate_job(cell_size)
    require_agreement("cells", weft, peer, "DOLFINx", tolerance=0)
    require_agreement("heater_mean", weft, peer, "DOLFINx", PLATE_TOLERANCE)
    return weft, peer


def plate_time(cell_size: float, measure: Measurements) -> Comparison:
    weft, peer = plate_jobs(cell_size, measure)
    return Comparison(weft["seconds"], peer["seconds"], "DOLFINx", "s", weft["cells"])


def plate_error(cell_size: float, measure: Measurements) -> Comparison:
    weft, peer = plate_jobs(cell_size, measure)
    weft_error, peer_error = (percent_error(run["heater_mean"]) for run in (weft, peer))
    return Comparison(weft_error, peer_error, "DOLFINx", "%", weft["cells"])


def plate_assembly(cell_size: float, measure: Measurements) -> Comparison:
    weft, peer = measure.plate_assembly(cell_size)
    require_agreement("items", weft, peer, "DOLFINx", tolerance=0)
    return Comparison(weft["ns_per_item"], peer["ns_per_item"], "DOLFINx", "ns/cell", weft["items"])


def plate_rows(prefix: str, cell_size: float, lead: float) -> dict[str, Row]:
    return {
        f"{prefix}-job": Row("Cold plate: whole job", partial(plate_time, cell_size), target=lead),
        f"{prefix}-error": Row("Cold plate: heater's error", partial(plate_error, cell_size), GROWTH),
        f"{prefix}-assembly": Row("Cold plate: assembly", partial(plate_assembly, cell_size), target=25),
    }


def solid_assembly(measure: Measurements) -> Comparison:
    weft, peer = measure.solid_assembly()
    require_agreement("unknowns", weft, peer, "DOLFINx", tolerance=0)
    return Comparison(weft["ns_per_item"], peer["ns_per_item"], "DOLFINx", "ns/cell", weft["items"])


def solid_job(peer_name: str, tolerance: float, measure: Measurements) -> Comparison:
    weft, peer = measure.solid_job(peer_name)
    require_agreement("maximum", weft, peer, peer_name, tolerance)
    return Comparison(weft["seconds"], peer["seconds"], f"{peer_name}, {peer.get('solver', 'GAMG')}", "s")


def adaptive_gain(measure: Measurements) -> Comparison:
    adaptive, uniform = (measure.iron_bar(way) for way in ("adaptive", "uniform"))
    peer = f"Weft, uniform at order {uniform['order']}, {uniform['unknowns']:,} unknowns"
    return Comparison(adaptive["seconds"], uniform["seconds"], peer, "s")


def adaptive_overhead(measure: Measurements) -> Comparison:
    adaptive = measure.iron_bar("adaptive")
    return Comparison(adaptive["seconds"], adaptive["last_solve"], "Weft, on the last mesh alone", "s")


def growth(figure: str, measure: Measurements) -> Comparison:
    """A phase's time, or the peak memory, for each cell of the large mesh and of the usual one."""

    def for_each_cell(mesh: str) -> float:
        summary = measure.job("Weft", mesh)["summary"]
        whole = (
            2**20 * summary["peak_memory_mb"][0] if figure == "memory" else 1e9 * summary["seconds"][figure]
        )
        return float(whole / summary["mesh"]["cells"])

    unit = "bytes/cell" if figure == "memory" else "ns/cell"
    return Comparison(for_each_cell("large"), for_each_cell("xdmf"), "Weft, a tenth of the cells", unit)


def scaling(layout: str, mesh: str, measure: Measurements) -> Comparison:
    together, apart = (measure.scaling(each, mesh) for each in (layout, "side by side"))
    key, unit = "million_items_per_second", "M edges/s" if mesh == "wing" else "M cells/s"
    return Comparison(together[key], apart[key], "Weft, two runs side by side", unit)


def flow_residual(measure: Measurements) -> Comparison:
    weft = measure.assembly("Weft", "euler", "wing")
    peer = 1e9 * measure.explicit_iteration()["seconds"] / weft["items"]
    return Comparison(weft["ns_per_item"], peer, "SU2, an explicit iteration", "ns/edge")


def edge_loop_gain(measure: Measurements) -> Comparison:
    steps = measure.edge_loop_steps()["steps"]
    tuned, plain = (steps[name]["ns_per_item"] for name in ("prefetch", "plain"))
    return Comparison(tuned, plain, "Weft, plain loops", "ns/edge")


def steady_flow(figure: str, measure: Measurements) -> Comparison:
    weft, peer = (measure.job(code, "wing", repetitions=1) for code in ("Weft", "SU2"))
    weft = weft | weft["summary"]["forces"]
    require_agreement("lift", weft, peer, "SU2", LIFT_TOLERANCE)
    return Comparison(weft[figure], peer[figure], "SU2", "s" if figure == "seconds" else "")


# Rows that share a measurement are neighbours, so that the two sides of a ratio are close in time.
ROWS = {
    "supg": Row("SUPG matrix and load", partial(assembly, "DOLFINx", "supg", "tetrahedra"), target=20),
    "poisson": Row(
        "Poisson matrix and load", partial(assembly, "DOLFINx", "poisson", "tetrahedra"), target=35
    ),
    "expression": Row("Poisson with source `sin(pi*x)*y`", expression_assembly, SLOW_DOWN, target=3),
    "poisson-mfem": Row("Poisson matrix and load", partial(assembly, "MFEM", "poisson", "tetrahedra")),
    "box": Row("Poisson on a structured box", partial(assembly, "DOLFINx", "poisson", "box")),
    "box-mfem": Row("Poisson on a structured box", partial(assembly, "MFEM", "poisson", "box")),
    "prisms": Row("Poisson on displaced prisms", prism_assembly, target=15),
    "job": Row("Whole job from `.msh`", partial(job, "DOLFINx", "tetrahedra"), target=10),
    "memory": Row(
        "Peak memory of the job from `.msh`",
        partial(job, "DOLFINx", "tetrahedra", key="peak_memory_mb", unit="MB"),
        FOOTPRINT,
        target=0.4,
    ),
    "job-mfem": Row("Whole job from `.msh`", partial(job, "MFEM", "tetrahedra")),
    "job-xdmf": Row("Whole job from XDMF", partial(job, "DOLFINx", "xdmf"), target=4),
    "job-xdmf-ranks": Row("Whole job from XDMF, 2 ranks", partial(job, "DOLFINx", "xdmf", ranks=2), target=4),
    **{
        f"large-{figure}": Row(f"Ten times the cells: {figure}", partial(growth, figure), GROWTH, target=1.4)
        for figure in ("read", "partition", "setup", "assemble", "write", "memory")
    },
    "threads": Row(
        "Assembly on 2 threads", partial(scaling, "threads", "tetrahedra"), EFFICIENCY, target=0.9
    ),
    "ranks": Row("Assembly on 2 ranks", partial(scaling, "ranks", "tetrahedra"), EFFICIENCY, target=0.9),
    **plate_rows("plate", COARSE, lead=5),
    **plate_rows("plate-fine", FINE, lead=10),
    "adapt": Row("Iron bar to 0.05%", adaptive_gain, target=10),
    "adapt-rounds": Row("Iron bar: all rounds", adaptive_overhead, SLOW_DOWN, target=4),
    "solid-assembly": Row("Elastic cube: matrix and load", solid_assembly, target=20),
    "solid-job": Row("Elastic cube: whole job", partial(solid_job, "DOLFINx", SOLUTION_TOLERANCE), target=4),
    "solid-calculix": Row(
        "Elastic cube: whole job", partial(solid_job, "CalculiX", CALCULIX_TOLERANCE), target=4
    ),
    "dg": Row("DG of degree 3, with faces", partial(dg_assembly, "dg"), target=5),
    "dg-varying": Row("The same, varying velocity and reaction", partial(dg_assembly, "dg-varying")),
    "euler": Row("Euler: gradients and residual", flow_residual, target=10),
    "euler-plain": Row("Euler: gradients and fluxes", edge_loop_gain, target=4),
    "euler-threads": Row("Euler on 2 threads", partial(scaling, "threads", "wing"), EFFICIENCY, target=0.9),
    "euler-job": Row("Euler: the whole job", partial(steady_flow, "seconds"), target=3),
    "euler-lift": Row("Euler: lift", partial(steady_flow, "lift"), GROWTH),
    "euler-drag": Row("Euler: drag", partial(steady_flow, "drag"), GROWTH),
}
