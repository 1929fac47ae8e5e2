"""Draws a field: on a flat mesh, or on the surface of a solid and on a slice through its extreme."""

import textwrap
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from cells import TRIANGLES, Field, read_field, split
from deformation import Deformation, deformation_of
from equations import Quantity
from matplotlib import cm, collections, colormaps, colors, patheffects, ticker
from options import Array, Options, Refusal
from raster import camera, jumps, look_at, paint, rasterise
from run import Run, plain

BELOW, ABOVE = "#00e040", "#ff00ff"  # Neither is like any colour of the scale.
HALO = [patheffects.withStroke(linewidth=3, foreground="white")]


class Missed(Refusal):
    """The plane or the line that the user chose has no point in the field."""


@dataclass
class Extreme:
    text: str
    place: Array


def digits_for(values: Array) -> int:
    """Enough to tell the least from the greatest."""
    share = np.ptp(values) / max(abs(values).max(), 1e-300)
    return 5 if share < 1e-9 else max(5, 2 - int(np.floor(np.log10(share))))


def find_extreme(field: Field, floor: float, ceiling: float) -> Extreme:
    """The maximum, unless the minimum stands out far more or is further out of bounds.

    Of a plateau, the point nearest to its middle.
    """
    low, mean, high = field.values.min(), field.values.mean(), field.values.max()
    is_low = floor - low > max(0, high - ceiling) or (high <= ceiling and mean - low > 3 * (high - mean))
    name, value = ("min", low) if is_low else ("max", high)
    places = field.places(abs(field.values - value) <= 1e-6 * (high - low))
    return Extreme(
        f"{name} {value:.{digits_for(field.values)}g}",
        places[np.linalg.norm(places - places.mean(axis=0), axis=1).argmin()],
    )


def mark(axes: Any, extreme: Extreme | None, right: int, up: int) -> None:
    if extreme is None:
        return
    place, limits = extreme.place[[right, up]], np.array([axes.get_xlim(), axes.get_ylim()])
    shares = (place - limits[:, 0]) / (limits[:, 1] - limits[:, 0])
    if (abs(shares - 0.5) > 0.501).any():
        return
    inward = np.where(shares > 0.5, -1, 1)
    axes.plot(
        *place,
        "o",
        color="black",
        markerfacecolor="white",
        markersize=5,
        clip_on=False,
        scalex=False,
        scaley=False,
    )
    sides = {"ha": "left" if inward[0] > 0 else "right", "va": "bottom" if inward[1] > 0 else "top"}
    axes.annotate(
        extreme.text,
        place,
        5 * inward,
        textcoords="offset points",
        path_effects=HALO,
        annotation_clip=False,
        **sides,
    )


def colours_of(scale: Any, values: Array) -> Array:
    return scale.to_rgba(np.nan_to_num(values, nan=scale.norm.vmin))


def draw_plane(
    axes: Any, scale: Any, triangles: Array, right: int, up: int, window: Array | None = None
) -> None:
    """As seen along the axis that is neither `right` nor `up`, with the outlines of the regions."""
    flat = triangles[
        :, :, [right, up, -2, -1]
    ]  # Nothing overlaps, so the value may stand in for the nearness.
    if window is None:
        window = np.array([flat[:, :, :2].min(axis=(0, 1)), flat[:, :, :2].max(axis=(0, 1))])
    true_aspect = (window[1, 0] - window[0, 0]) / (window[1, 1] - window[0, 1])
    aspect = np.clip(true_aspect, 1 / 12, 12)  # Any thinner and there would be nothing to see.
    image = rasterise(flat, window, aspect)
    border = jumps(image[:, :, 3], 0.5)
    border |= jumps(border.astype(float), 0.5)
    light = np.where(np.isnan(image[:, :, 2]), np.nan, np.where(border, 0.15, 1))
    paint(axes, colours_of(scale, image[:, :, 2]), light, list(window.T.flat))
    axes.set(xlabel="xyz"[right], ylabel="xyz"[up], aspect=true_aspect / aspect)
    for name, share in (("x", aspect), ("y", 1 / aspect)):
        axes.locator_params(name, nbins=int(np.clip(12 * share, 1, 6)))


def draw_surface(axes: Any, scale: Any, triangles: Array, frame: Array) -> None:
    view = look_at(triangles, frame)
    view.show(axes, colours_of(scale, view.data[:, :, 0]))


def choose_slice(field: Field, through: Array, options: Options) -> tuple[int, float, Array]:
    """Of the planes through a point, that on which the field varies most; one along a face of the body comes last."""
    low, high = field.mesh.points.min(axis=0), field.mesh.points.max(axis=0)
    slack = 1e-6 * (high - low)
    wanted, position = options.plane or (None, None)
    candidates = []
    for axis in np.argsort(high - low) if wanted is None else [wanted]:
        place = through[axis] if position is None else position
        # On a face of the body, only the plane to one side of it meets any cells.
        triangles = max((field.slice(axis, place + side * slack[axis]) for side in (1, -1)), key=len)
        if len(triangles):
            areas = np.linalg.norm(
                np.cross(*(triangles[:, 1:, :3] - triangles[:, :1, :3]).transpose(1, 0, 2)), axis=1
            )
            is_inner = min(place - low[axis], high[axis] - place) > slack[axis]
            spread = round(np.ptp(triangles[:, :, 3]) / max(np.ptp(field.values), 1e-300), 1)
            candidates.append(((spread, is_inner, areas.sum()), int(axis), place, triangles))
    if not candidates:
        raise Missed(
            f"--plane meets no cell. Along that axis the mesh reaches from {low[axis]:g} to {high[axis]:g}."
        )
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def draw_solid(
    figure: Any,
    scale: Any,
    field: Field,
    extreme: Extreme | None,
    shape: Deformation | None,
    options: Options,
) -> None:
    """The slice is of the body at rest, whose positions are those of the case."""
    points = field.mesh.points
    size, middle = np.ptp(points, axis=0), (points.min(axis=0) + points.max(axis=0)) / 2
    lying = size[2] > 2 * size[:2].max()
    frame = camera(*options.view) if options.view else camera(28, 27)[[1, 2, 0] if lying else [0, 1, 2]]
    figure.set_size_inches(10.5, 4.4)
    surface, section = figure.subplots(1, 2)
    drawn = shape.applied(field) if shape else field
    draw_surface(surface, scale, drawn.corners(field.mesh.outer_surface()), frame)
    surface.set_title(f"surface, {shape.text}" if shape else "surface")

    through = extreme.place if extreme else points[np.linalg.norm(points - middle, axis=1).argmin()]
    axis, position, triangles = choose_slice(field, through, options)
    right, up = (a for a in ((2, 0, 1) if lying else (0, 1, 2)) if a != axis)
    draw_plane(section, scale, triangles, right, up)
    mark(section, extreme if position == through[axis] else None, right, up)
    section.set_title(f"slice at {'xyz'[axis]} = {position if abs(position) > 1e-9 * size[axis] else 0:.4g}")


def close_up(points: Array) -> Array | None:
    """The corners of a window on a small body in a large domain, where most of the vertices are."""
    low, high = np.quantile(points, [0.15, 0.85], axis=0)
    size = (high - low).max()
    if size > np.ptp(points, axis=0).min() / 10:
        return None
    return (low + high) / 2 + np.outer([-1, 1], [1.0, 0.6]) * size


def flat_axes(figure: Any, points: Array) -> Any:
    """In a figure of a size that suits those points."""
    width, height = np.ptp(points, axis=0)
    figure.set_size_inches(np.clip(2 + 4 * width / height, 5, 8), np.clip(1.2 + 6 * height / width, 2.4, 5))
    return figure.subplots()


def draw_flat(figure: Any, scale: Any, field: Field, extreme: Extreme | None) -> None:
    window = close_up(field.mesh.points)
    axes = flat_axes(figure, field.mesh.points if window is None else window)
    draw_plane(axes, scale, field.corners(split(field.mesh.cells, TRIANGLES)), 0, 1, window)
    mark(axes, extreme, 0, 1)


def draw_deformed(figure: Any, scale: Any, field: Field, extreme: Extreme | None, shape: Deformation) -> None:
    """A flat body, with its outline at rest."""
    points, triangles = field.mesh.points, split(field.mesh.cells, TRIANGLES)
    if extreme:
        nearest = np.linalg.norm(points - extreme.place, axis=1).argmin()
        extreme = replace(extreme, place=shape.points[nearest])
    both = np.concatenate([points, shape.points])
    window = np.array([both.min(axis=0), both.max(axis=0)]) + np.outer([-0.02, 0.02], np.ptp(both, axis=0))
    axes = flat_axes(figure, window)
    figure.set_figheight(figure.get_figheight() + 0.3)
    draw_plane(axes, scale, shape.applied(field).corners(triangles), 0, 1, window)
    edges = np.sort(triangles[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2), axis=1)
    _, first, count = np.unique(
        edges[:, 0] * len(points) + edges[:, 1], return_index=True, return_counts=True
    )
    outline = collections.LineCollection(points[edges[first[count == 1]]], colors="0.5", linewidths=0.7)
    axes.add_collection(outline, autolim=False)
    axes.set_title(f"{shape.text}; the grey outline is at rest", fontsize="medium")
    mark(axes, extreme, 0, 1)


def wall_triangles(field: Field, run: Run) -> Array:
    """The walls of a flow, which the table of their pressures lists; none for another field."""
    columns = run.columns("surface.csv")
    if not columns:
        return np.empty(0)
    surface = field.mesh.outer_surface()
    return field.corners(surface[np.isin(surface[:, :-1], next(iter(columns.values()))).all(axis=1)])


def value_scale(field: Field, quantity: Quantity, options: Options) -> tuple[Any, dict[str, Any], str]:
    """With the keywords of its colour bar, and a remark on the values beyond it."""
    least, most = field.values.min(), field.values.max()
    low, high = options.range or np.clip([least, most], *quantity.bounds)
    rounding = 1e-9 * max(abs(low), abs(high), 1e-290)
    # Rounding is not worth a colour of its own, nor is an overshoot that gets no warning.
    margin = rounding if options.range else max(rounding, 0.01 * (high - low))
    below, above = bool(least < low - margin), bool(most > high + margin)
    palette = colormaps["RdYlBu_r"].resampled(25)
    palette = palette.with_extremes(under=BELOW if below else None, over=ABOVE if above else None)
    norm = colors.Normalize(low - (margin if below else rounding), high + (margin if above else rounding))
    beyond = [f"green is below {low:.5g}"] * below + [f"magenta is above {high:.5g}"] * above
    remark = ", ".join(beyond) + ("" if options.range or not beyond else ", which the data do not allow")
    extend = ["neither", "min", "max", "both"][below + 2 * above]
    return (
        cm.ScalarMappable(norm, palette),
        {"extend": extend, "format": ticker.ScalarFormatter(useOffset=False)},
        remark,
    )


def region_scale(field: Field) -> tuple[Any, dict[str, Any], str]:
    """Renumbers the field's values, so that each region has a colour."""
    groups, field.values = np.unique(field.values, return_inverse=True)
    palette = colors.ListedColormap([colormaps["Set3"](i % 12) for i in range(len(groups))])
    titles = [plain(field.mesh.titles[group]) if group >= 0 else "none" for group in groups]
    bar = {
        "ticks": range(len(groups))[:: 1 + len(groups) // 24],
        "format": lambda value, _: titles[round(value)],
    }
    return cm.ScalarMappable(colors.Normalize(-0.5, len(groups) - 0.5), palette), bar, ""


def when(field: Field) -> str:
    return "" if field.time is None else f" at t = {field.time:.6g}"


def field_of(run: Run, name: str | None, time: float | None) -> tuple[Field, Quantity]:
    """On the cells in which it lives. With no name, the solution of a lone equation."""
    if name is None and not run.is_mixed:
        field = read_field(run.folder, None, time)
        return field, run.quantity(field.name)
    quantity = run.shown()[0] if name is None else run.quantity(name)
    equation = quantity.equation
    is_elastic = equation.type == "elasticity" and quantity.part in equation.parts
    moved_by = equation.unknown.field if is_elastic else ""
    return read_field(run.folder, quantity.field, time, equation.regions, moved_by), quantity


def draw_field(figure: Any, run: Run, options: Options) -> bool:
    if not run.has("solution.xdmf"):
        return False
    field, quantity = field_of(run, options.field, options.time)
    shape = None if field.displacement is None else deformation_of(field.mesh, field.displacement)
    is_region = field.name == "region"
    scale, bar, remark = region_scale(field) if is_region else value_scale(field, quantity, options)
    low, high = field.values.min(), field.values.max()
    extreme = None if is_region or high - low <= 1e-9 * abs(high) else find_extreme(field, *quantity.bounds)
    if field.mesh.dimension == 2:
        if options.plane or options.view:
            raise Refusal("--plane and --view are for a solid, and this mesh is 2D.")
        if shape:
            draw_deformed(figure, scale, field, extreme, shape)
        else:
            draw_flat(figure, scale, field, extreme)
    elif not options.plane and len(walls := wall_triangles(field, run)):
        figure.set_size_inches(8, 5)
        draw_surface(figure.subplots(), scale, walls, camera(*(options.view or (28, 27))))
    else:
        draw_solid(figure, scale, field, extreme, shape, options)
    label = "" if is_region else plain(options.label or quantity.label)
    figure.colorbar(scale, ax=figure.axes, shrink=0.85, pad=0.03, label=label, **bar)
    digits = digits_for(field.values)
    unit = "" if options.label else quantity.unit
    span = f"{options.label or quantity.title} from {low:.{digits}g} to {high:.{digits}g} {unit}".strip()
    span += ", at the centres of cells" if field.on_cells else ""
    title = "regions" if is_region else span + when(field)
    if run.is_mixed or field.name == "estimate":  # Those have long names.
        title = textwrap.fill(title, round(10 * figure.get_figwidth()))
    figure.suptitle(plain("\n".join(filter(None, [title, remark]))))
    return True
