"""The shape of an elastic body under its load, magnified until it can be seen."""

import copy
from dataclasses import dataclass, replace

import numpy as np
from cells import Field, Mesh, split
from options import Array

SHARE_OF_SIZE = 0.08  # How far the point that moves most is drawn from its place.
MOST_STRETCH = 0.3  # Of nearly all edges, so that a thin part is not turned inside out.


@dataclass
class Deformation:
    points: Array  # Where the mesh's are drawn.
    factor: float

    @property
    def text(self) -> str:
        return "deformed, true to scale" if self.factor == 1 else f"displacements × {self.factor:g}"

    def applied(self, field: Field) -> Field:
        mesh = copy.copy(field.mesh)
        mesh.points = self.points
        return replace(field, mesh=mesh)


def deformation_of(mesh: Mesh, displacement: Array) -> Deformation | None:
    """By a round factor of at least 1. None if nothing moves by more than rounding."""
    moves, size = displacement[:, : mesh.dimension], np.ptp(mesh.points, axis=0).max()
    furthest = np.linalg.norm(moves, axis=1).max()
    if not furthest > 1e-14 * size:
        return None
    corners = split(mesh.cells, mesh.simplices)[:, :-1]
    corners = corners[:: 1 + len(corners) // 100_000]
    edges, changes = (
        values[corners] - values[np.roll(corners, 1, axis=1)] for values in (mesh.points, moves)
    )
    stretches = abs((edges * changes).sum(axis=2)) / np.maximum((edges**2).sum(axis=2), 1e-300)
    most = max(1, 1 / max(furthest / (SHARE_OF_SIZE * size), np.quantile(stretches, 0.99) / MOST_STRETCH))
    decade = 10 ** np.floor(np.log10(most))
    factor = float(decade * max((step for step in (2, 5) if step * decade <= most), default=1))
    return Deformation(mesh.points + factor * moves, factor)
