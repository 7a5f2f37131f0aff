"""Find where on the navmesh a point belongs."""

from typing import Any

import numpy as np

from habitat_ext.kernels import inner_kernel
from habitat_ext.navmesh.geometry import (
    FAR,
    ZERO,
    Point,
    contains,
    nearest_on_segment,
    point_at,
    squared_distance,
    turn,
)
from habitat_ext.navmesh.mesh import NavMesh, Polygon

NOWHERE = -1
REACH_ACROSS, REACH_UP = np.float32(2), np.float32(4)


@inner_kernel
def surface_point(navmesh: NavMesh, polygon: Polygon, point: Point) -> Point:
    """The point of a polygon's height triangles that is flat-nearest."""
    triangles = range(polygon.first_triangle, polygon.first_triangle + polygon.triangle_count)
    for index in triangles:
        corners = navmesh.triangles[index]
        a, b, c = point_at(corners, 0), point_at(corners, 1), point_at(corners, 2)
        area = turn(a, b, c)
        if abs(area) >= 1e-6:
            to_b, to_c = turn(a, point, c) / area, turn(a, b, point) / area
            if to_b >= 0 and to_c >= 0 and to_b + to_c <= 1:
                return point[0], a[1] + (b[1] - a[1]) * to_b + (c[1] - a[1]) * to_c, point[2]
    best, least = point, FAR
    for index in triangles:
        corners = navmesh.triangles[index]
        for side in range(3):
            a, b = point_at(corners, side), point_at(corners, (side + 1) % 3)
            nearest, gap = nearest_on_segment(point, a, b)
            if gap < least:
                best, least = nearest, gap
    return best


@inner_kernel
def _box_gap(polygon: Polygon, point: Point, axis: int) -> Any:
    return max(polygon.low[axis] - point[axis], point[axis] - polygon.high[axis], ZERO)


@inner_kernel
def _nearest_within(navmesh: NavMesh, point: Point, reach: Any) -> tuple[int, Point, Any]:
    found, best, least = NOWHERE, point, FAR
    for index in range(len(navmesh.polygons)):
        polygon = navmesh.polygons[index]
        across = max(_box_gap(polygon, point, 0), _box_gap(polygon, point, 2))
        if across > reach or across * across >= least:
            continue
        if polygon.island < 0 or _box_gap(polygon, point, 1) > REACH_UP:
            continue
        nearest = surface_point(navmesh, polygon, point)
        if contains(polygon, point):
            nearest = point[0], nearest[1], point[2]
            excess = max(abs(nearest[1] - point[1]) - navmesh.climb, ZERO)
            score = excess * excess
        else:
            score = squared_distance(point, nearest)
        if score < least:
            found, best, least = index, nearest, score
    return found, best, least


@inner_kernel
def snap(navmesh: NavMesh, point: Point) -> tuple[int, Point]:
    """The nearest polygon, or NOWHERE, and the nearest point on it."""
    found, best = NOWHERE, point
    # Nearly every point is within a step of the mesh, and a short reach skips most polygons.
    for reach in (np.float32(0.3), REACH_ACROSS):
        found, best, score = _nearest_within(navmesh, point, reach)
        if score <= reach * reach:
            break
    return found, best


@inner_kernel
def connected(navmesh: NavMesh, first: int, second: int) -> bool:
    if first == NOWHERE or second == NOWHERE:
        return False
    return navmesh.polygons[first].island == navmesh.polygons[second].island
