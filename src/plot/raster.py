"""Triangles as pixels, with a depth buffer of our own.

matplotlib's 3D axes sort whole polygons, which is wrong between fins and slow for a large mesh.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from cells import between
from options import Array

PIXELS = 1300  # Along the longer side of a view; about twice what the figure shows, to smooth the edges.


def whole_numbers(low: Array, high: Array) -> tuple[Array, Array]:
    """The whole numbers in each range [low, high), beside the position of the range that each is in."""
    first = np.ceil(low).astype(int)
    counts = np.maximum(np.ceil(high).astype(int) - first, 0)
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (first + counts - np.cumsum(counts))[owner]


def rasterise(triangles: Array, window: Array, aspect: float, pixels: int = PIXELS) -> Array:
    """Turns triangles x 3 x (right, up, nearness, ...) into rows x columns x the same, NaN where empty.

    The window is the lower left corner and the upper right.
    """
    width, height = (max(2, round(pixels * min(1, ratio))) for ratio in (aspect, 1 / aspect))
    triangles = np.take_along_axis(triangles, triangles[:, :, [1]].argsort(axis=1), axis=1)
    flat = triangles[:, :, :2]
    flat[:] = (flat - window[0]) * [width, height] / (window[1] - window[0]) - 0.5
    image = np.full((height * width, triangles.shape[2]), np.nan)
    # Batches bound the memory, however many triangles there are and however many lie behind each other.
    covered = np.ptp(flat.clip(0, pixels), axis=1).prod(axis=1).sum()
    for batch in np.array_split(triangles, 1 + int(covered / 2e6 + len(triangles) / 2e5)):
        owner, row = whole_numbers(batch[:, 0, 1].clip(0, height), batch[:, 2, 1].clip(0, height))
        low, middle, high = batch[owner].transpose(1, 0, 2)
        lower = (row < middle[:, 1])[:, None]
        a = between(low, high, 1, row)
        b = between(np.where(lower, low, middle), np.where(lower, middle, high), 1, row)
        span, column = whole_numbers(*np.sort([a[:, 0], b[:, 0]], axis=0).clip(0, width))
        samples, pixel = between(a[span], b[span], 0, column), row[span] * width + column
        order = np.argsort(-samples[:, 2])
        nearest = order[np.unique(pixel[order], return_index=True)[1]]
        nearest = nearest[~(image[pixel[nearest], 2] > samples[nearest, 2])]
        image[pixel[nearest]] = samples[nearest]
    return image.reshape(height, width, -1)


def jumps(values: Array, least: float) -> Array:
    """The pixels on either side of a jump in the values, or of the rim of those that there are."""
    padded = np.pad(np.nan_to_num(values, nan=-1e9), 1, constant_values=-1e9)
    inner = padded[1:-1, 1:-1]
    neighbours = (padded[2:, 1:-1], padded[:-2, 1:-1], padded[1:-1, 2:], padded[1:-1, :-2])
    return np.any([abs(other - inner) > least for other in neighbours], axis=0)


def paint(axes: Any, colours: Array, light: Array, extent: list[float]) -> None:
    """The light is NaN where there is nothing."""
    axes.imshow(np.nan_to_num(colours[:, :, :3] * light[:, :, None], nan=1), origin="lower", extent=extent)


def camera(turn: float, tilt: float) -> Array:
    """The columns are the directions to the right, up and to the eye. With no turn or tilt that is on -y."""
    turn, tilt = np.radians([turn, tilt])
    right = np.array([np.cos(turn), np.sin(turn), 0])
    near = np.array([np.sin(turn) * np.cos(tilt), -np.cos(turn) * np.cos(tilt), np.sin(tilt)])
    return np.array([right, np.cross(near, right), near]).T


@dataclass
class View:
    """A surface as a camera sees it, in a frame whose longer side is 1."""

    frame: Array  # The camera's.
    size: Array
    data: Array  # Rows x columns x what the triangles' corners had after their coordinates.
    light: Array  # Darker where the depth, the slope or the last of the data jump.

    def show(self, axes: Any, colours: Array) -> None:
        paint(axes, colours, self.light, [0, self.size[0], 0, self.size[1]])
        origin = np.array([-0.07, -0.04])
        for name, direction in zip("xyz", self.frame[:, :2], strict=True):
            if np.linalg.norm(direction) > 0.1:
                axes.plot(*np.array([origin, origin + 0.07 * direction]).T, color="0.3", linewidth=1)
                axes.text(*(origin + 0.1 * direction), name, ha="center", va="center", color="0.3")
        axes.set(xlim=(-0.18, self.size[0] + 0.02), ylim=(-0.15, self.size[1] + 0.02))
        axes.set_axis_off()


def look_at(triangles: Array, frame: Array, pixels: int = PIXELS) -> View:
    """The triangles are x 3 x (x, y, z, data), of which the last is a group."""
    points = np.dot((triangles[:, :, :3] - triangles[0, 0, :3]).reshape(-1, 3), frame).reshape(-1, 3, 3)
    points -= points.min(axis=(0, 1))
    points /= points[:, :, :2].max()
    normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
    normals *= (np.sign(normals[:, 2]) / np.maximum(np.linalg.norm(normals, axis=1), 1e-300))[:, None]
    light = np.repeat(0.8 + 0.2 * np.dot(normals, [-0.2, 0.6, 0.77]), 3).reshape(-1, 3)
    size = np.maximum(points[:, :, :2].max(axis=(0, 1)), 1e-3)
    corners = np.dstack([points, light, triangles[:, :, 3:]])
    image = rasterise(corners, np.array([[0, 0], size]), size[0] / size[1], pixels)
    outline = jumps(image[:, :, 2], 0.03) | jumps(image[:, :, 3], 0.055) | jumps(image[:, :, -1], 0.5)
    return View(frame, size, image[:, :, 4:], image[:, :, 3] * np.where(outline, 0.45, 1))
