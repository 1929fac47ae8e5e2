"""Runs the drivers of DOLFINx and MFEM, on one core unless told otherwise."""

from functools import cached_property
from pathlib import Path

from .environments import Environment
from .processes import Command, Figures, Finished, announce, execute, execute_on, execute_ranks

DRIVERS = Path(__file__).resolve().parent.parent / "drivers"
PLATE_DRIVER = DRIVERS / "dolfinx_plate.py"
SOLID_DRIVER = DRIVERS / "dolfinx_solid.py"


class Dolfinx:
    def __init__(self, folder: Path, core: int) -> None:
        packages = ("fenics-dolfinx=0.11", "python-gmsh", "c-compiler")
        self._environment = Environment(folder / "environment", packages)
        self._folder = folder
        self._core = core

    def python(self, arguments: Command, ranks: int = 1) -> Finished:
        # Compiled forms go to the cache. -E and -s keep the user's own Python packages out.
        variables = self._environment.variables | {"XDG_CACHE_HOME": str(self._folder / "cache")}
        command: Command = ["python", "-E", "-s", *arguments]
        return (
            execute_ranks(ranks, command, variables)
            if ranks > 1
            else execute_on([self._core], command, variables)
        )

    def gmsh(self, arguments: Command) -> None:
        execute(["gmsh", *arguments], self._environment.variables)

    def assemble(self, mesh: Path | str, equation: str) -> Figures:
        return self._drive(["assemble", mesh, "--equation", equation]).figures()

    def solve(self, mesh: Path, ranks: int = 1) -> Figures:
        finished = self._drive(["solve", mesh, "--output", self._folder], ranks)
        return finished.figures() | finished.cost()

    def integrate(self, mesh: Path, equation: str) -> Figures:
        return self._drive(["integrate", mesh, "--equation", equation]).figures()

    def assemble_plate(self, mesh: Path) -> Figures:
        return self.python([PLATE_DRIVER, "assemble", mesh]).figures()

    def solve_plate(self, mesh: Path) -> Figures:
        """Timed by the driver itself, which leaves out Python's imports."""
        return self.python([PLATE_DRIVER, "solve", mesh, "--output", self._folder]).figures()

    def solid(self, task: str, mesh: Path, output: Path | None = None) -> Figures:
        """Timed like the plate."""
        return self.python([SOLID_DRIVER, task, mesh, "--output", output or self._folder]).figures()

    def convert(self, mesh: Path, xdmf: Path) -> None:
        self._drive(["convert", mesh, "--output", xdmf])

    def _drive(self, arguments: Command, ranks: int = 1) -> Finished:
        return self.python([DRIVERS / "dolfinx_driver.py", *arguments], ranks)


class Mfem:
    def __init__(self, folder: Path, core: int) -> None:
        self._environment = Environment(folder / "environment", ("mfem=4.8=mpi_*", "cxx-compiler"))
        self._folder = folder
        self._core = core

    def assemble(self, mesh: Path | str) -> Figures:
        return self._drive(["assemble", mesh]).figures()

    def solve(self, mesh: Path) -> Figures:
        finished = self._drive(["solve", mesh, self._folder])
        return finished.figures() | finished.cost()

    def _drive(self, arguments: Command) -> Finished:
        return execute_on([self._core], [self._driver, *arguments], self._environment.variables)

    @cached_property
    def _driver(self) -> Path:
        source, driver = DRIVERS / "mfem_driver.cpp", self._folder / "mfem_driver"
        if not driver.exists() or driver.stat().st_mtime < source.stat().st_mtime:
            variables, prefix = self._environment.variables, self._environment.prefix
            announce(f"Compiling {driver}")
            flags = ["-std=c++20", "-O3", "-march=native", f"-I{prefix}/include"]
            libraries = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lmfem", "-lHYPRE", "-lmpi"]
            execute([prefix / "bin/c++", *flags, source, "-o", driver, *libraries], variables)
        return driver
