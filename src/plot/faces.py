"""Draws a mesh's boundaries with their numbers or names, so that a user can choose among them."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from cells import TRIANGLES, Blocks, Mesh, split
from fields import HALO
from matplotlib import collections, colormaps
from options import Array, Options, Refusal
from raster import camera, jumps, look_at
from run import plain

VIEWS = [(35, 30), (215, 30), (125, -30), (305, -30)]  # From four corners of a cube, which see all its sides.


def colours_of(groups: Array) -> Array:
    """Grey for the faces in no group."""
    return np.where(
        (groups < 0)[..., None],
        0.85,
        colormaps["Set3"](np.array([0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11])[groups % 11]),
    )


def label_places(groups: Array, shown: Array) -> dict[int, tuple[int, int]]:
    """For each group that is seen, the pixel that lies deepest within it."""
    depth, inner = np.zeros(groups.shape, int), shown & ~jumps(groups.astype(float), 0.5)
    while inner.any():
        depth += inner
        inner &= ~jumps(inner.astype(float), 0.5)
        if depth.max() > 40:
            break
    rows, columns = np.nonzero(depth)
    places = {}
    for group in np.unique(groups[rows, columns]):
        own = np.column_stack([rows, columns])[groups[rows, columns] == group]
        deepest = own[depth[tuple(own.T)] == depth[tuple(own.T)].max()]
        row, column = deepest[np.linalg.norm(deepest - deepest.mean(axis=0), axis=1).argmin()]
        places[int(group)] = (row, column)
    return places


def draw_solid(figure: Any, mesh: Mesh, faces: Blocks, groups: Array, options: Options) -> None:
    bare = mesh.outer_surface(besides=faces)
    triangles = split(faces, TRIANGLES)
    owners = np.concatenate([groups[triangles[:, -1]], np.full(len(bare), -1)])
    corners = mesh.points[np.concatenate([triangles, bare])[:, :-1]]
    triangles = np.dstack([corners, np.repeat(owners, 3).reshape(-1, 3)])

    views = [options.view] if options.view else VIEWS
    figure.set_size_inches(14, 11)
    rows = 1 if options.view else 2
    labelled = set()
    for axes, angles in zip(figure.subplots(rows, rows, squeeze=False).flat, views, strict=True):
        view = look_at(triangles, camera(*angles), 1100 if options.view else 800)
        seen = np.nan_to_num(view.data[:, :, 0], nan=-1).round().astype(int)
        view.show(axes, colours_of(seen))
        axes.set_title("--view {:g},{:g}".format(*angles), color="0.4", fontsize=10)
        for group, (row, column) in label_places(seen, seen >= 0).items():
            place = view.size * (np.array([column, row]) + 0.5) / seen.shape[::-1]
            axes.text(
                *place, plain(mesh.titles[group]), ha="center", va="center", fontsize=9, path_effects=HALO
            )
            labelled.add(group)
    if hidden := len(set(groups) - labelled):
        figure.supxlabel(
            f"{hidden} more are inner, hidden or too small. `weft mesh info` lists their centres.",
            color="0.4",
        )


def draw_flat(figure: Any, mesh: Mesh, edges: Array, groups: Array) -> None:
    figure.set_size_inches(11, 8)
    axes = figure.subplots()
    axes.tripcolor(
        *mesh.points.T,
        split(mesh.cells, TRIANGLES)[:, :-1],
        np.zeros(len(mesh.points)),
        cmap="Greys",
        vmin=-1,
        vmax=9,
    )
    for group in np.unique(groups):
        own = mesh.points[edges[groups == group]]
        colour = colormaps["tab10"](group % 10)
        axes.add_collection(collections.LineCollection(own, colors=[colour], linewidths=2.5))
        middles = own.mean(axis=1)
        place = middles[np.linalg.norm(middles - middles.mean(axis=0), axis=1).argmin()]
        axes.text(
            *place,
            plain(mesh.titles[group]),
            ha="center",
            va="center",
            color=colour,
            bbox={"color": "white", "pad": 1},
        )
    axes.set(xlabel="x", ylabel="y", aspect="equal")
    axes.use_sticky_edges = False
    axes.autoscale()


def draw_faces(figure: Any, path: Path, options: Options) -> None:
    with h5py.File(path, "r") as file:
        mesh = Mesh(file["mesh"])
        facets, labels, _ = Mesh.read_elements(
            file["mesh"], ["segment"] if mesh.dimension == 2 else list(TRIANGLES)
        )
    if not facets:
        raise Refusal('the mesh has no boundaries to draw. A case can pick faces by a formula, with "where".')
    if mesh.dimension == 3:
        draw_solid(figure, mesh, facets, mesh.first_groups[labels], options)
    elif options.view:
        raise Refusal("--view is for a solid, and this mesh is 2D.")
    else:
        draw_flat(figure, mesh, facets["segment"][:, :-1], mesh.first_groups[labels])
