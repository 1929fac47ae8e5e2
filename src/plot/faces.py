"""Draws a mesh's boundaries with their numbers or names, so that a user can choose among them."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from cells import TRIANGLES, Blocks, Mesh, split
from fields import HALO
from matplotlib import collections, colormaps
from options import Array, Options, Refusal
from raster import View, camera, jumps, look_at
from run import plain

VIEWS = [(35, 30), (215, 30), (125, -30), (305, -30)]  # From four corners of a cube, which see all its sides.


def colours_of(groups: Array) -> Array:
    """Grey for the faces in no group."""
    return np.where(
        (groups < 0)[..., None],
        0.85,
        colormaps["Set3"](np.array([0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11])[groups % 11]),
    )


def label_places(groups: Array) -> dict[int, Array]:
    """For each group that is seen, the pixel that lies deepest within it; for the largest first."""
    depth, inner = np.zeros(groups.shape, int), (groups >= 0) & ~jumps(groups.astype(float), 0.5)
    for _ in range(40):
        depth += inner
        inner &= ~jumps(inner.astype(float), 0.5)
    pixels = np.argwhere(depth)
    owners, depths = groups[depth > 0], depth[depth > 0]
    seen, sizes = np.unique(owners, return_counts=True)
    places = {}
    for group in seen[np.argsort(-sizes)]:
        deepest = pixels[(owners == group) & (depths == depths[owners == group].max())]
        places[int(group)] = deepest[np.linalg.norm(deepest - deepest.mean(axis=0), axis=1).argmin()]
    return places


def write_labels(axes: Any, view: View, groups: Array, titles: list[str], height: float) -> set[int]:
    """Those for which there is room, at that height of a letter. Returns their groups."""
    boxes: dict[int, Array] = {}
    for group, pixel in label_places(groups).items():
        place = view.size * (pixel[::-1] + 0.5) / groups.shape[::-1]
        reach = height * np.array([0.33 * len(titles[group]), 0.5])
        if all((abs(place - other[0]) > reach + other[1]).any() for other in boxes.values()):
            axes.text(*place, plain(titles[group]), ha="center", va="center", fontsize=9, path_effects=HALO)
            boxes[group] = np.array([place, reach])
    return set(boxes)


def draw_solid(figure: Any, mesh: Mesh, faces: Blocks, groups: Array, options: Options) -> None:
    bare = mesh.outer_surface(besides=faces)
    triangles = split(faces, TRIANGLES)
    owners = np.concatenate([groups[triangles[:, -1]], np.full(len(bare), -1)])
    corners = mesh.points[np.concatenate([triangles, bare])[:, :-1]]
    triangles = np.dstack([corners, np.repeat(owners, 3).reshape(-1, 3)])

    views = [options.view] if options.view else VIEWS
    figure.set_size_inches(14, 11)
    rows = 1 if options.view else 2
    labelled: set[int] = set()
    for axes, angles in zip(figure.subplots(rows, rows, squeeze=False).flat, views, strict=True):
        view = look_at(triangles, camera(*angles), 1100 if options.view else 800)
        seen = np.nan_to_num(view.data[:, :, 0], nan=-1).round().astype(int)
        view.show(axes, colours_of(seen))
        axes.set_title("--view {:g},{:g}".format(*angles), color="0.4", fontsize=10)
        labelled |= write_labels(axes, view, seen, mesh.titles, 0.012 * rows)
    if hidden := len(set(groups) - labelled):
        figure.supxlabel(
            f"{hidden} of {len(set(groups))} boundaries are inner, hidden or too small for a label.",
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
