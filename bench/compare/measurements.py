"""Every measurement, taken when a row first asks for it and then shared between rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

from . import adaptive
from .flow import Su2
from .meshes import Meshes
from .peers import Dolfinx, Mfem
from .plate import COARSE
from .processes import Figures, announce
from .solid import Calculix
from .weft import Weft

JOB_REPETITIONS = 2
PLATE_REPETITIONS = 5
PLATE_ASSEMBLY_TURNS = 3
WARM_UP_SIZE = 0.001
DG_SIZE = 0.01


def usual_equation(mesh: str) -> str:
    return "euler" if mesh == "wing" else "poisson"


def fastest(solve: Callable[[], Figures], repetitions: int) -> Figures:
    return min((solve() for _ in range(repetitions)), key=lambda run: run["seconds"])


class Measurements:
    """A mesh is "tetrahedra", "xdmf" (the same), "large" (ten times those), "prisms", "box" or "wing"."""

    def __init__(self, program: Path, work: Path, size: float, cores: list[int]) -> None:
        self.taken: dict[str, Figures] = {}
        self._weft = Weft(program, work / "weft", cores)
        self._dolfinx = Dolfinx(work / "dolfinx", cores[0])
        self._mfem = Mfem(work / "mfem", cores[0])
        self._su2 = Su2(work / "su2", cores[0])
        self._calculix = Calculix(work / "calculix", cores[0])
        self._meshes = Meshes(work / "meshes", size, self._dolfinx)

    def assembly(self, code: str, equation: str, mesh: str) -> Figures:
        def measure() -> Figures:
            if code == "Weft":
                return self._weft.assemble(self._weft_case(equation, mesh))
            if mesh == "box":
                source: Path | str = f"box:{self._meshes.box_divisions()}"
            else:
                source = self._meshes.dolfinx_xdmf() if code == "DOLFINx" else self._mfem_file(mesh)
            if code == "DOLFINx":
                return self._dolfinx.assemble(source, equation)
            return self._mfem.assemble(source)

        return self._once(f"{code}: assembly, {equation}, {mesh}", measure)

    def dg_assembly(self, code: str, equation: str) -> Figures:
        """With the integral of the solution on a tiny mesh."""

        def measure() -> Figures:
            tiny = replace(self._meshes, size=WARM_UP_SIZE)
            timed = replace(self._meshes, size=DG_SIZE * self._meshes.size)
            if code == "DOLFINx":
                check = self._dolfinx.integrate(tiny.dolfinx_xdmf(), equation)
                return check | self._dolfinx.assemble(timed.dolfinx_xdmf(), equation)
            summary = self._weft.solve(self._weft.case(equation, tiny.tetrahedra()))["summary"]
            check = {"integral": summary["solution"]["mean"] * summary["mesh"]["volume"]}
            return check | self._weft.assemble(self._weft.case(equation, timed.tetrahedra()))

        return self._once(f"{code}: assembly, {equation}", measure)

    def job(self, code: str, mesh: str, repetitions: int = JOB_REPETITIONS, ranks: int = 1) -> Figures:
        def measure() -> Figures:
            return fastest(self._prepare_job(code, mesh, ranks), repetitions)

        return self._once(f"{code}: job, {mesh}, ranks: {ranks}", measure)

    def plate_assembly(self, cell_size: float) -> tuple[Figures, Figures]:
        mesh = self._meshes.plate(cell_size)
        case = self._weft.case("plate", mesh)
        return self._in_turns(
            f"assembly, plate of size {cell_size:g}",
            (lambda: self._weft.assemble(case), lambda: self._dolfinx.assemble_plate(mesh)),
            "ns_per_item",
            PLATE_ASSEMBLY_TURNS,
        )

    def plate_job(self, cell_size: float) -> tuple[Figures, Figures]:
        mesh = self._meshes.plate(cell_size)
        case = self._weft.case("plate", mesh)
        self._once(
            "DOLFINx: compiling the plate's forms",
            lambda: self._dolfinx.solve_plate(self._meshes.plate(COARSE)),
        )
        return self._in_turns(
            f"job, plate of size {cell_size:g}",
            (lambda: self._weft.solve_plate(case), lambda: self._dolfinx.solve_plate(mesh)),
            "seconds",
            PLATE_REPETITIONS,
        )

    def solid_assembly(self) -> tuple[Figures, Figures]:
        meshes = self._meshes.solid()
        case = self._weft.case("solid", meshes.tetrahedra())
        return self._in_turns(
            "assembly, elastic cube",
            (
                lambda: self._weft.assemble(case),
                lambda: self._dolfinx.solid("assemble", meshes.dolfinx_xdmf()),
            ),
            "ns_per_item",
            2,
        )

    def solid_job(self, peer: str) -> tuple[Figures, Figures]:
        """Each reads its own format. Weft is timed as a process, and so is CalculiX."""
        meshes = self._meshes.solid()
        case = self._weft.case("solid", meshes.tetrahedra())
        weft = self._once("Weft: job, elastic cube", lambda: fastest(lambda: self._weft.solve(case), 3))

        def measure() -> Figures:
            if peer == "CalculiX":
                return self._calculix.solve(meshes.calculix_deck())
            self._dolfinx.solid("solve", replace(meshes, size=WARM_UP_SIZE).dolfinx_xdmf())
            return fastest(lambda: self._dolfinx.solid("solve", meshes.dolfinx_xdmf()), JOB_REPETITIONS)

        return weft, self._once(f"{peer}: job, elastic cube", measure)

    def iron_bar(self, way: str) -> Figures:
        """The way is "adaptive" or "uniform"."""
        measure = adaptive.adaptive if way == "adaptive" else adaptive.uniform
        return self._once(f"Weft: iron bar, {way}", lambda: measure(self._weft, self._meshes.iron_bar()))

    def explicit_iteration(self) -> Figures:
        return self._once("SU2: explicit iteration", lambda: self._su2.iterate(self._meshes.wing()))

    def edge_loop_steps(self) -> Figures:
        return self._once("Weft: edge loops", lambda: self._weft.ablate(self._weft_case("euler", "wing")))

    def scaling(self, layout: str, mesh: str) -> Figures:
        """The layout is "threads", "ranks" or "side by side"."""

        def measure() -> Figures:
            case = self._weft_case(usual_equation(mesh), mesh)
            if layout == "threads":
                runs = [self._weft.assemble_on_two_threads(case)]
            elif layout == "ranks":
                runs = [self._weft.assemble_on_two_ranks(case)]
            else:
                runs = self._weft.assemble_side_by_side(case)
            throughput = sum(1e3 / run["median_ns_per_item"] for run in runs)
            return {"million_items_per_second": throughput, "runs": runs}

        return self._once(f"Weft: two cores, {layout}, {mesh}", measure)

    def _once(self, name: str, measure: Callable[[], Figures]) -> Figures:
        if name not in self.taken:
            announce(name)
            self.taken[name] = measure()
        return self.taken[name]

    def _in_turns(
        self, name: str, runs: Sequence[Callable[[], Figures]], key: str, turns: int
    ) -> tuple[Figures, Figures]:
        """The best of Weft and of DOLFINx. They alternate, so that a slow spell of the machine meets both."""
        names = [f"{code}: {name}" for code in ("Weft", "DOLFINx")]
        if names[0] not in self.taken:
            announce(f"Weft and DOLFINx: {name}")
            rounds = [[run() for run in runs] for _ in range(turns)]
            for which, title in enumerate(names):
                self.taken[title] = min((one[which] for one in rounds), key=itemgetter(key))
        return self.taken[names[0]], self.taken[names[1]]

    def _prepare_job(self, code: str, mesh: str, ranks: int) -> Callable[[], Figures]:
        if code == "Weft":
            case = self._weft_case(usual_equation(mesh), mesh)
            return lambda: self._weft.solve(case, ranks)
        if code == "SU2":
            return lambda: self._su2.solve(self._meshes.wing())
        if code == "MFEM":
            return lambda: self._mfem.solve(self._mfem_file(mesh))
        file_of = Meshes.dolfinx_xdmf if mesh == "xdmf" else Meshes.tetrahedra
        # A tiny mesh fills the cache of compiled forms as well as the real one.
        self._dolfinx.solve(file_of(replace(self._meshes, size=WARM_UP_SIZE)))
        return lambda: self._dolfinx.solve(file_of(self._meshes), ranks)

    def _weft_case(self, equation: str, mesh: str) -> Path:
        if mesh == "box":
            return self._weft.case(equation, self._meshes.box_divisions())
        if mesh == "wing":
            return self._weft.case(equation, self._meshes.wing())
        if mesh == "large":
            large = replace(self._meshes, size=10 * self._meshes.size).tetrahedra_in_one_format()
            return self._weft.case(equation, self._weft.convert(large))
        file = self._meshes.prisms() if mesh == "prisms" else self._meshes.tetrahedra()
        return self._weft.case(equation, self._weft.convert(file) if mesh == "xdmf" else file)

    def _mfem_file(self, mesh: str) -> Path:
        return self._meshes.prisms() if mesh == "prisms" else self._meshes.tetrahedra("2.2")
