"""A mesh as linear cells, a field on it, and its surface, slices and lines."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import h5py
import numpy as np
from options import Array, Refusal
from run import reading

# Each in the order of Weft's files.
TRIANGLES = {"triangle": [[0, 1, 2]], "quadrilateral": [[0, 1, 2], [0, 2, 3]]}
TETRAHEDRA = {
    "tetrahedron": [[0, 1, 2, 3]],
    "prism": [[0, 1, 2, 3], [1, 2, 3, 4], [2, 3, 4, 5]],
    "hexahedron": [[0, 1, 2, 6], [0, 2, 3, 6], [0, 3, 7, 6], [0, 7, 4, 6], [0, 4, 5, 6], [0, 5, 1, 6]],
    "pyramid": [[0, 1, 2, 4], [0, 2, 3, 4]],
}
FACES = {
    "tetrahedron": [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]],
    "prism": [[0, 1, 2], [3, 4, 5], [0, 1, 4, 3], [1, 2, 5, 4], [2, 0, 3, 5]],
    "hexahedron": [[0, 1, 2, 3], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]],
    "pyramid": [[0, 1, 2, 3], [0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]],
}
# By how many of a tetrahedron's corners lie below a plane: the triangles of the cut, as the edges that
# their corners lie on. The tetrahedron's corners are numbered from the lowest.
CUTS = {
    1: [[(0, 1), (0, 2), (0, 3)]],
    2: [[(0, 2), (0, 3), (1, 3)], [(0, 2), (1, 3), (1, 2)]],
    3: [[(0, 3), (1, 3), (2, 3)]],
}
SOLUTIONS = ("u", "pressure", "concentration")  # One for each type of equation.
COMPONENTS = {
    "Vector": {"x": 0, "y": 1, "z": 2},
    "Tensor": {"xx": 0, "yy": 4, "zz": 8, "xy": 1, "xz": 2, "yz": 5},
}

# Rows of corners by shape. The last column is the number of the file's element that a row is, or is a piece of.
Blocks = dict[str, Array]


def split(blocks: Blocks, pieces: dict[str, list[list[int]]]) -> Array:
    """As one table of simplices."""
    return np.concatenate(
        [block[:, [*piece, -1]] for shape, block in blocks.items() for piece in pieces[shape]]
    )


def between(a: Array, b: Array, column: int, target: Array) -> Array:
    """The points on the lines from a to b at which one column has the target's value."""
    share = (target - a[..., column]) / (b[..., column] - a[..., column])
    return a + share[..., None] * (b - a)


class Mesh:
    """From the group "mesh" of one of Weft's files. A quadratic cell becomes the linear ones between its nodes."""

    def __init__(self, group: Any) -> None:
        self.points = group["points"][()]
        self.dimension = self.points.shape[1]
        self.simplices = TRIANGLES if self.dimension == 2 else TETRAHEDRA
        self.cells, self.labels, self.pieces = self.read_elements(group, list(self.simplices))
        listed = json.loads(group["groups"][()].tobytes())
        self.groups, self.groups_of_labels = listed["groups"], listed["labels"]
        self.titles = [one["name"] or str(one["number"]) for one in self.groups]
        # An element counts as part of the first of its groups, or of none, which is -1.
        self.first_groups = np.array([(groups or [-1])[0] for groups in listed["labels"]])
        self.regions = self.first_groups[self.labels]

    @staticmethod
    def read_elements(group: Any, shapes: list[str]) -> tuple[Blocks, Array, Array]:
        """With the label of each element, and how many pieces it has."""
        blocks: dict[str, list[Array]] = {}
        labels, counts = np.empty(0, int), np.empty(0, int)
        for shape in (shape for shape in shapes if shape in group):
            stored = group[shape]
            nodes = stored["nodes" if "nodes" in stored else "vertices"][()]
            numbers = len(labels) + np.arange(len(nodes))
            whole = {shape: np.arange(nodes.shape[1])[None]}
            pieces = {kind: table[()] for kind, table in stored.get("pieces", whole).items()}
            for kind, table in pieces.items():
                blocks.setdefault(kind, []).extend(np.column_stack([nodes[:, row], numbers]) for row in table)
            labels = np.append(labels, stored["labels"][()])
            counts = np.append(counts, np.full(len(nodes), sum(map(len, pieces.values()))))
        return {shape: np.concatenate(parts) for shape, parts in blocks.items()}, labels, counts

    def elements_in(self, regions: Sequence[str]) -> Array:
        """As a mask. A region goes by its title or, failing that, by its number, as in a case."""
        own = [i for i, group in enumerate(self.groups) if group["dimension"] == self.dimension]
        chosen: set[int] = set()
        for word in regions:
            named = [i for i in own if self.titles[i] == word]
            chosen.update(named or (i for i in own if str(self.groups[i].get("number")) == word))
        return np.array([not chosen.isdisjoint(groups) for groups in self.groups_of_labels])[self.labels]

    def keep(self, elements: Array) -> Array:
        """Drops all elements but those of a mask, with their points. Returns the mask of the points kept."""
        blocks = {shape: block[elements[block[:, -1]]] for shape, block in self.cells.items()}
        used = np.zeros(len(self.points), bool)
        for block in blocks.values():
            used[block[:, :-1]] = True
        nodes, numbers = np.cumsum(used) - 1, np.cumsum(elements) - 1
        self.cells = {
            shape: np.column_stack([nodes[block[:, :-1]], numbers[block[:, -1]]])
            for shape, block in blocks.items()
            if len(block)
        }
        self.points = self.points[used]
        self.labels, self.pieces, self.regions = (
            a[elements] for a in (self.labels, self.pieces, self.regions)
        )
        return used

    def outer_surface(self, besides: Blocks | None = None) -> Array:
        """The faces that belong to one cell only, as triangles."""
        # A sum of random numbers names a face whatever the order of its corners, and sorts as one column.
        codes = np.random.default_rng(0).integers(2**61, size=len(self.points))
        faces = [(block, face) for shape, block in self.cells.items() for face in FACES[shape]]
        keys = np.concatenate([codes[block[:, face]].sum(axis=1) for block, face in faces])
        _, first, count = np.unique(keys, return_index=True, return_counts=True)
        outer = np.zeros(len(keys), dtype=bool)
        outer[first[count == 1]] = True
        for block in (besides or {}).values():
            outer &= ~np.isin(keys, codes[block[:, :-1]].sum(axis=1))
        masks = np.split(outer, np.cumsum([len(block) for block, _ in faces])[:-1])
        shapes = {3: "triangle", 4: "quadrilateral"}
        return np.concatenate(
            [
                split({shapes[len(face)]: block[mask][:, [*face, -1]]}, TRIANGLES)
                for (block, face), mask in zip(faces, masks, strict=True)
            ]
        )


def near_plane(heights: Array, blocks: Blocks) -> Blocks:
    """Those of the cells that reach a plane, given the height of each point above it."""
    spans = {shape: heights[block[:, :-1]] for shape, block in blocks.items()}
    return {s: blocks[s][(span.min(axis=1) <= 0) & (span.max(axis=1) >= 0)] for s, span in spans.items()}


@dataclass
class Field:
    mesh: Mesh
    name: str
    values: Array
    on_cells: bool
    time: float | None
    displacement: Array | None = None  # Of the points, if the field is an elastic body's.

    def corners(self, simplices: Array) -> Array:
        """As simplices x corners x (coordinates, value, region)."""
        nodes, cells = simplices[:, :-1], simplices[:, -1:]
        values = np.broadcast_to(self.values[cells if self.on_cells else nodes], nodes.shape)
        return np.dstack(
            [self.mesh.points[nodes], values, np.broadcast_to(self.mesh.regions[cells], nodes.shape)]
        )

    def places(self, chosen: Array) -> Array:
        """Where those values lie that a mask picks."""
        if not self.on_cells:
            return self.mesh.points[chosen]
        blocks = (block[chosen[block[:, -1]], :-1] for block in self.mesh.cells.values())
        return np.concatenate([self.mesh.points[block].mean(axis=1) for block in blocks])

    def slice(self, axis: int, position: float) -> Array:
        """Across an axis, as the corners of triangles."""
        mesh = self.mesh
        corners = self.corners(split(near_plane(mesh.points[:, axis] - position, mesh.cells), TETRAHEDRA))
        corners = np.take_along_axis(corners, corners[:, :, [axis]].argsort(axis=1), axis=1)
        triangles = []
        for count, patterns in CUTS.items():
            chosen = corners[(corners[:, :, axis] < position).sum(axis=1) == count]
            for edges in patterns:
                low, high = (chosen[:, list(ends)] for ends in zip(*edges, strict=True))
                triangles.append(between(low, high, axis, position))
        return np.concatenate(triangles)

    def along(self, start: Array, end: Array) -> Array:
        """The pieces of a line that lie in cells, as pieces x ends x (distance, value, region)."""
        mesh, length = self.mesh, np.linalg.norm(end - start)
        blocks, slack = mesh.cells, 1e-9 * np.ptp(mesh.points)
        for normal in np.linalg.svd((end - start)[None])[2][1:]:
            heights = np.dot(mesh.points - start, normal)
            blocks = near_plane(np.where(abs(heights) < slack, 0, heights), blocks)
        corners = self.corners(split(blocks, mesh.simplices))
        edges = (corners[:, 1:, :-2] - corners[:, :1, :-2]).transpose(0, 2, 1)
        solid = np.linalg.det(edges) != 0
        corners, edges = corners[solid], edges[solid]

        # Barycentric coordinates change linearly along the line, which is inside while none is negative.
        weights = np.linalg.solve(edges, np.dstack([point - corners[:, 0, :-2] for point in (start, end)]))
        weights = np.concatenate([1 - weights.sum(axis=1, keepdims=True), weights], axis=1)
        first, change = weights[:, :, 0], weights[:, :, 1] - weights[:, :, 0]
        with np.errstate(divide="ignore", invalid="ignore"):
            crossing = (-1e-9 - first) / change
        shares = np.column_stack(
            [
                np.where(change > 0, crossing, 0).max(axis=1, initial=0),
                np.where(change < 0, crossing, 1).min(axis=1, initial=1),
            ]
        )
        inside = (shares[:, 1] - shares[:, 0] > 1e-7) & ~((change == 0) & (first < -1e-9)).any(axis=1)
        at_ends = first[:, None] + shares[:, :, None] * change[:, None]
        pieces = np.dstack([length * shares, np.matmul(at_ends, corners[:, :, -2:])])[inside]
        return pieces[pieces[:, 0, 0].argsort()]


def grid_at(grids: list[ElementTree.Element], time: float | None) -> tuple[ElementTree.Element, float | None]:
    """The one whose time is nearest, or the last."""
    stamps = [
        (float(stamp.attrib["Value"]), grid) for grid in grids if (stamp := grid.find("Time")) is not None
    ]
    if not stamps and time is not None:
        raise Refusal("--time is for a transient run, and this one is steady.")
    if not stamps:
        return grids[-1], None
    if time is not None and not stamps[0][0] <= time <= stamps[-1][0] * (1 + 1e-5):
        raise Refusal(f"--time is {time:g}, and the fields reach from {stamps[0][0]:g} to {stamps[-1][0]:g}.")
    found, grid = stamps[-1] if time is None else min(stamps, key=lambda stamp: abs(stamp[0] - time))
    return grid, found


def read_field(
    folder: Path, wanted: str | None, time: float | None, regions: Sequence[str] = (), moved_by: str = ""
) -> Field:
    """Of a vector or a tensor, the norm, unless a component is wanted.

    With regions, the mesh has only their cells. `moved_by` names the displacement.
    """
    with reading(folder / "solution.xdmf"):
        grid, found = grid_at(ElementTree.parse(folder / "solution.xdmf").findall(".//Grid"), time)
        items = {item.attrib["Name"]: item for item in grid.iter("Attribute")}
        columns = {
            f"{name}.{component}": column
            for name, item in items.items()
            for component, column in COMPONENTS.get(item.get("AttributeType", ""), {}).items()
        }
        name = next(n for n in (*SOLUTIONS, *items) if n in items) if wanted is None else wanted
        if name not in items and name not in columns:
            raise Refusal(f'the run has no field "{name}". It has: {", ".join([*items, *columns])}.')

        def stored(stem: str) -> Array:
            file, dataset = items[stem].findtext("DataItem", "").strip().split(":")
            with h5py.File(folder / file, "r") as step:
                return step[dataset][()]

        stem = name.partition(".")[0]
        values, displacement = stored(stem), stored(moved_by) if moved_by else None
        with h5py.File(folder / "solution.h5", "r") as whole:
            mesh = Mesh(whole["mesh"])
    on_cells = items[stem].get("Center") == "Cell"
    if on_cells and len(values) != len(mesh.regions):  # Then each piece of a cell has a copy.
        values = values[np.cumsum(mesh.pieces) - 1]
    if values.ndim == 2:
        values = values[:, columns[name]] if name in columns else np.linalg.norm(values, axis=1)
    if regions:
        # NaN does not tell: a wall one cell thick between two fluids has their values at all its nodes.
        elements = mesh.elements_in(regions)
        points = mesh.keep(elements)
        values = values[elements if on_cells else points]
        displacement = None if displacement is None else displacement[points]
    return Field(mesh, name, mesh.regions if name == "region" else values, on_cells, found, displacement)
