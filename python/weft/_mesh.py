"""A mesh from arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import InputError

# meshio's names, with their dimensions and nodes, in the order of `weft::ElementType`.
TYPES = {
    "line": (1, 2),
    "triangle": (2, 3),
    "quad": (2, 4),
    "tetra": (3, 4),
    "wedge": (3, 6),
    "hexahedron": (3, 8),
    "pyramid": (3, 5),
    "line3": (1, 3),
    "triangle6": (2, 6),
    "quad8": (2, 8),
    "quad9": (2, 9),
    "tetra10": (3, 10),
    "wedge15": (3, 15),
    "wedge18": (3, 18),
    "hexahedron20": (3, 20),
    "hexahedron27": (3, 27),
    "pyramid13": (3, 13),
    "pyramid14": (3, 14),
}

Elements: TypeAlias = ArrayLike | Mapping[str, ArrayLike]


@dataclass
class Mesh:
    """Elements are rows of indices of points, from 0. Several types go in a dict, under meshio's names.

    points: a row of 2 or 3 coordinates for each.
    cells: the elements of the mesh's own dimension.
    regions: the indices of each region's cells, which count through all types; or a mask of them.
    boundaries: each boundary's faces, as elements of one dimension less.
    """

    points: ArrayLike
    cells: Elements
    regions: Mapping[str, ArrayLike] = field(default_factory=dict)
    boundaries: Mapping[str, Elements] = field(default_factory=dict)


def numbers(values: ArrayLike, kinds: str, place: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{place} is no array: {error}") from None
    if array.size and array.dtype.kind not in kinds:
        raise InputError(f"{place} must hold {'numbers' if 'f' in kinds else 'integers'}, not {array.dtype}.")
    return array


def blocks(elements: Elements, dimension: int, place: str) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each with the name of its type, which the width of its rows tells if there is no dict."""
    fitting = {nodes: name for name, (axes, nodes) in TYPES.items() if axes == dimension}
    named: Mapping[Any, ArrayLike] = elements if isinstance(elements, Mapping) else {None: elements}
    for name, rows in named.items():
        table = numbers(rows, "iu", place)
        found = fitting.get(table.shape[1]) if table.ndim == 2 else None
        if table.size and (found is None or name not in (None, found)):
            known = ", ".join(f"{kind} ({nodes})" for nodes, kind in fitting.items())
            given = "" if name is None else f"[{name!r}]"
            raise InputError(
                f"{place}{given} has the shape {table.shape}. Give a row of nodes for each of: {known}."
            )
        if found:
            yield found, table


def region_of_cells(regions: Mapping[str, ArrayLike], count: int) -> NDArray[Any]:
    """For each cell, the position of its region from 1, or 0."""
    owners = np.zeros(count, int)
    for position, (name, members) in enumerate(regions.items(), 1):
        cells = numbers(members, "iub", f"Mesh.regions[{name!r}]")
        is_mask = cells.dtype == bool
        if cells.shape != (count,) if is_mask else ((cells < 0) | (cells >= count)).any():
            raise InputError(f"Mesh.regions[{name!r}] does not fit the {count} cells, which count from 0.")
        chosen = cells if is_mask else cells.astype(int)
        if owners[chosen].any():
            raise InputError(f"Mesh.regions[{name!r}] has cells of another region. Put each in one.")
        owners[chosen] = position
    return owners


def mesh_arrays(mesh: Mesh) -> _core.MeshArrays:
    points = numbers(mesh.points, "iuf", "Mesh.points").astype(float)
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise InputError(
            f"Mesh.points has the shape {points.shape}. Give a row of 2 or 3 coordinates for each."
        )
    if points.shape[1] == 3 and len(points) and not points[:, 2].any():
        points = points[:, :2]
    dimension = points.shape[1]
    passed = mesh.cells
    if isinstance(passed, Mapping):
        lower = ["vertex", *(name for name, (axes, _) in TYPES.items() if axes < dimension)]
        passed = {name: rows for name, rows in passed.items() if name not in lower}
    cells = list(blocks(passed, dimension, "Mesh.cells"))
    owners = region_of_cells(mesh.regions, sum(len(table) for _, table in cells))
    names = ["", *map(str, mesh.regions)]

    # Runs of cells in one region keep the cells in their order.
    elements = []
    for kind, table in cells:
        own, owners = owners[: len(table)], owners[len(table) :]
        starts = np.flatnonzero(np.diff(own, prepend=-1))
        runs = zip(np.split(table, starts)[1:], own[starts], strict=True)
        elements += [(kind, run, names[owner]) for run, owner in runs]
    for name, faces in mesh.boundaries.items():
        place = f"Mesh.boundaries[{name!r}]"
        elements += [(kind, table, str(name)) for kind, table in blocks(faces, dimension - 1, place)]
    codes = {name: code for code, name in enumerate(TYPES)}
    return _core.MeshArrays(points, [(codes[kind], table, group) for kind, table, group in elements])
