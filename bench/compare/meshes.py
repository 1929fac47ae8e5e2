"""The meshes of the comparison, made on first use and kept."""

import math
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from .peers import DRIVERS, Dolfinx
from .plate import COARSE
from .processes import announce

WING = DRIVERS.parents[1] / "meshes/onera-m6.geo"
PLATE = DRIVERS / "cold-plate.geo"
IRON_BAR = DRIVERS.parents[1] / "meshes/iron-bar.geo"
# Of the cube, for about 500,000 unknowns of quadratic elasticity.
SOLID_SIZE = 0.058


@dataclass(frozen=True)
class Meshes:
    folder: Path
    size: float
    dolfinx: Dolfinx

    def box_divisions(self) -> int:
        return self._divisions(70)

    def tetrahedra(self, version: str = "4.1") -> Path:
        """The same mesh in either version of Gmsh's format: MFEM reads only 2.2."""
        return self._gmsh_folder("tetrahedra", ["4.1", "2.2"]) / f"gmsh-{version}.msh"

    def tetrahedra_in_one_format(self) -> Path:
        return self._gmsh_folder("tetrahedra", ["4.1"]) / "gmsh-4.1.msh"

    def prisms(self) -> Path:
        return self._gmsh_folder("prisms", ["2.2"]) / "gmsh-2.2.msh"

    def wing(self) -> Path:
        """The ONERA M6; at full size, with about a million edges."""
        return self._from_geometry(WING, "fineness", 1.92 * math.cbrt(self.size), Path("wing.su2"))

    def plate(self, cell_size: float) -> Path:
        """Never coarser than COARSE, which is quick enough, so that the cells can follow the bore."""
        scaled = min(COARSE, cell_size / math.cbrt(self.size))
        return self._from_geometry(PLATE, "size", scaled, Path("plate.msh"))

    def iron_bar(self) -> Path:
        return self._from_geometry(IRON_BAR, "size", 0.15, Path("iron-bar.msh"))

    def solid(self) -> "Meshes":
        return replace(self, size=SOLID_SIZE * self.size)

    def calculix_deck(self) -> Path:
        source = self.tetrahedra()

        def make(draft: Path) -> None:
            self.dolfinx.solid("deck", source, draft / "model.inp")

        return self._kept(f"{source.parent.name}-calculix", make) / "model.inp"

    def dolfinx_xdmf(self) -> Path:
        source = self.tetrahedra()
        name = f"{source.parent.name}-dolfinx"
        return self._kept(name, lambda draft: self.dolfinx.convert(source, draft / "mesh.xdmf")) / "mesh.xdmf"

    def _divisions(self, at_full_size: int) -> int:
        return max(4, round(at_full_size * math.cbrt(self.size)))

    def _from_geometry(self, geometry: Path, parameter: str, value: float, file: Path) -> Path:
        rounded = str(round(value, 2))

        def make(draft: Path) -> None:
            self.dolfinx.gmsh(["-3", geometry, "-setnumber", parameter, rounded, "-o", draft / file])

        return self._kept(f"{file.stem}-{rounded}", make) / file

    def _gmsh_folder(self, shape: str, versions: list[str]) -> Path:
        divisions = self._divisions(80)

        def make(draft: Path) -> None:
            files = [word for each in versions for word in ("--write", each, f"{draft}/gmsh-{each}.msh")]
            self.dolfinx.python([DRIVERS / "make_mesh.py", shape, divisions, *files])

        return self._kept(f"{shape}-{divisions}-{len(versions)}", make)

    def _kept(self, name: str, make: Callable[[Path], None]) -> Path:
        """A folder that `make` has filled. It gets its name only when whole."""
        folder = self.folder / name
        if not folder.exists():
            announce(f"Making {folder}")
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                draft = Path(scratch, name)
                draft.mkdir()
                make(draft)
                draft.rename(folder)
        return folder
