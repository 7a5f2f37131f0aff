"""Reference paths, as tables of x, y, direction and curvature at even distances."""

from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from driving.tracking.path_file import read_waypoints
from ipk.agent import Array
from ipk.errors import UsageError

SPACING = 0.05
BUILT_IN_METRES, METRES_RANGE = 10.0, (2.0, 1000.0)
MOST_CURVATURE = 0.6
CORNER_METRES = 0.1  # over which the direction of a file's path is smoothed


def built_in(is_curved: bool, random: np.random.Generator) -> Array:
    metres = np.arange(round(BUILT_IN_METRES / SPACING) + 1) * SPACING
    wavelengths, phases = random.uniform((4, 0), (12, 2 * np.pi), (2, 2)).T
    curvature = (
        is_curved
        * MOST_CURVATURE
        * np.sin(2 * np.pi * metres[:, None] / wavelengths + phases).mean(1)
    )
    direction = SPACING * (curvature.cumsum() - (curvature + curvature[0]) / 2)
    middles = (direction[1:] + direction[:-1]) / 2
    points = SPACING * np.column_stack([np.cos(middles), np.sin(middles)]).cumsum(0)
    return np.column_stack([np.vstack([(0, 0), points]), direction, curvature])


def from_file(path: Path) -> Array:
    """Straight lines join the waypoints."""
    waypoints = read_waypoints(path)
    reached = np.append(0, np.hypot(*np.diff(waypoints, axis=0).T).cumsum())
    least, most = METRES_RANGE
    if not least <= reached[-1] <= most:
        raise UsageError(
            f"The path in {path} is {reached[-1]:,.1f} m long, not {least:g} to {most:,g} m."
        )
    metres = np.arange(int(reached[-1] / SPACING + 1e-6) + 1) * SPACING
    x, y = (np.interp(metres, reached, column) for column in waypoints.T)
    direction = np.unwrap(np.arctan2(np.gradient(y), np.gradient(x)))
    direction = gaussian_filter1d(direction, CORNER_METRES / SPACING, mode="nearest")
    return np.column_stack([x, y, direction, np.gradient(direction, SPACING)])


class Paths:
    """One for each environment. Beyond its ends, a path runs straight on."""

    def __init__(self, count: int, most_points: int) -> None:
        self.tables, self.lengths = np.zeros((count, most_points, 4)), np.zeros(count)

    def set(self, row: int, table: Array) -> None:
        self.tables[row, : len(table)], self.lengths[row] = table, SPACING * (len(table) - 1)

    def at(self, metres: Array, rows: Array | None = None) -> Array:
        """`metres` is (count, places), and the result (count, places, 4)."""
        rows = np.arange(len(metres)) if rows is None else rows
        within = metres.clip(0, self.lengths[rows, None] - 1e-9)
        index, share = np.divmod(within / SPACING, 1)
        before, after = (self.tables[rows[:, None], index.astype(int) + step] for step in (0, 1))
        x, y, direction, curvature = np.moveaxis(before + share[..., None] * (after - before), 2, 0)
        beyond = metres - within
        x, y = x + beyond * np.cos(direction), y + beyond * np.sin(direction)
        return np.stack([x, y, direction, curvature * (beyond == 0)], 2)

    def project(self, positions: Array, metres: Array) -> tuple[Array, Array, Array]:
        """The nearest point close to `metres`, so that a path may cross itself.

        Returns its distance along the path, the offset to the left, and the path's direction.
        """
        for _ in range(3):
            x, y, direction, curvature = self.at(metres[:, None])[:, 0].T
            ahead, left = in_frame(positions - np.column_stack([x, y]), direction).T
            metres = metres + ahead / np.maximum(0.5, 1 - curvature * left)
        return metres, left, direction


def in_frame(vectors: Array, heading: Array) -> Array:
    """As (ahead, left) for someone with that heading."""
    cos, sin, x, y = np.cos(heading), np.sin(heading), vectors[..., 0], vectors[..., 1]
    return np.stack([cos * x + sin * y, cos * y - sin * x], -1)
