"""A navigation mesh in memory: convex polygons, each with triangles that give its height."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

MAX_CORNERS = 6
WALL = -1
MIN_POLYGON_AREA = 1e-5

POLYGON = np.dtype(
    [
        ("low", "f4", 3),
        ("high", "f4", 3),
        ("island", "i4"),  # negative where the polygon is disabled
        ("sides", "i4"),
        ("corners", "f4", (MAX_CORNERS, 3)),  # anticlockwise from above
        ("neighbours", "i4", MAX_CORNERS),  # across the edge that starts at each corner
        ("first_triangle", "i4"),
        ("triangle_count", "i4"),
    ],
    align=True,
)
Polygon = Any  # one POLYGON record


@dataclass(frozen=True)
class NavMeshSettings:
    """The agent a navmesh is for and the grid it is built on; the defaults are Habitat's."""

    cell_size: float = 0.05
    cell_height: float = 0.2
    agent_height: float = 1.5
    agent_radius: float = 0.1
    max_climb: float = 0.2
    max_slope: float = 45.0
    min_island_cells: float = 20.0  # side of the smallest square that is kept

    @property
    def cell(self) -> NDArray[np.float32]:
        return np.array([self.cell_size, self.cell_height, self.cell_size], np.float32)


class NavMesh(NamedTuple):
    polygons: NDArray[np.void]
    triangles: NDArray[np.float32]  # (count, 3 corners, xyz), grouped by polygon
    climb: np.float32


def assemble(
    corners: NDArray[Any],
    sides: NDArray[Any],
    neighbours: NDArray[Any],
    triangles: NDArray[Any],
    triangle_counts: NDArray[Any],
    climb: float,
) -> NavMesh:
    """Join polygons and their height triangles, and find the islands they form."""
    polygons = np.zeros(len(sides), POLYGON)
    used = np.arange(MAX_CORNERS) < sides[:, None]
    polygons["sides"] = sides
    polygons["corners"] = np.where(used[..., None], corners, corners[:, :1])
    polygons["neighbours"] = np.where(used, neighbours, WALL)
    polygons["triangle_count"] = triangle_counts
    polygons["first_triangle"] = first = np.cumsum(triangle_counts) - triangle_counts
    polygons["low"] = np.minimum.reduceat(triangles.min(1), first)
    polygons["high"] = np.maximum.reduceat(triangles.max(1), first)

    polygon, side = np.nonzero(polygons["neighbours"] != WALL)
    islands = components(len(polygons), polygon, neighbours[polygon, side])
    areas = np.add.reduceat(triangle_areas(triangles), first)
    polygons["island"] = np.where(areas < MIN_POLYGON_AREA, -1, islands)
    return NavMesh(polygons, np.ascontiguousarray(triangles, np.float32), np.float32(climb))


def components(count: int, first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.int32]:
    """Label the connected parts of a graph that has an edge from each `first` to its `second`."""
    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def triangle_areas(triangles: NDArray[Any]) -> NDArray[Any]:
    a, b, c = triangles.transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2


def triangle_islands(navmesh: NavMesh) -> NDArray[np.int32]:
    return np.repeat(navmesh.polygons["island"], navmesh.polygons["triangle_count"])
