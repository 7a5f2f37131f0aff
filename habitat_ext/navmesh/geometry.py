"""Points and polygons. Arithmetic stays in float32, so that ties fall as they do in Habitat.

"Flat" means seen from above: x and z only.
"""

from typing import Any

import numpy as np

from habitat_ext.kernels import inner_kernel
from habitat_ext.navmesh.mesh import Polygon

Point = tuple[Any, Any, Any]
ZERO, HALF, ONE, FAR = map(np.float32, (0.0, 0.5, 1.0, np.inf))


@inner_kernel
def point_at(points: Any, index: int) -> Point:
    return points[index, 0], points[index, 1], points[index, 2]


@inner_kernel
def store_point(points: Any, index: int, point: Point) -> None:
    points[index, 0], points[index, 1], points[index, 2] = point


@inner_kernel
def edge(polygon: Polygon, side: int) -> tuple[Point, Point]:
    following = side + 1 if side + 1 < polygon.sides else 0
    return point_at(polygon.corners, side), point_at(polygon.corners, following)


@inner_kernel
def lerp(a: Point, b: Point, share: Any) -> Point:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share, a[2] + (b[2] - a[2]) * share


@inner_kernel
def squared_distance(a: Point, b: Point) -> Any:
    x, y, z = b[0] - a[0], b[1] - a[1], b[2] - a[2]
    return x * x + y * y + z * z


@inner_kernel
def distance(a: Point, b: Point) -> Any:
    return np.sqrt(squared_distance(a, b))


@inner_kernel
def flat_squared_distance(a: Point, b: Point) -> Any:
    x, z = b[0] - a[0], b[2] - a[2]
    return x * x + z * z


@inner_kernel
def turn(a: Point, b: Point, c: Point) -> Any:
    """Twice the flat area of a triangle, positive when it winds like a navmesh polygon."""
    return (c[0] - a[0]) * (b[2] - a[2]) - (b[0] - a[0]) * (c[2] - a[2])


@inner_kernel
def nearest_on_segment(point: Point, a: Point, b: Point) -> tuple[Point, Any]:
    """The point of a segment that is flat-nearest, and its flat squared distance."""
    share = (b[0] - a[0]) * (point[0] - a[0]) + (b[2] - a[2]) * (point[2] - a[2])
    length = flat_squared_distance(a, b)
    if length > 0:
        share /= length
    nearest = lerp(a, b, min(max(share, ZERO), ONE))
    return nearest, flat_squared_distance(point, nearest)


@inner_kernel
def contains(polygon: Polygon, point: Point) -> bool:
    """Whether a ray from the point along +x crosses the outline an odd number of times."""
    inside = False
    for side in range(polygon.sides):
        b, a = edge(polygon, side)
        if (a[2] > point[2]) != (b[2] > point[2]):
            inside ^= point[0] < (b[0] - a[0]) * (point[2] - a[2]) / (b[2] - a[2]) + a[0]
    return inside


@inner_kernel
def nearest_on_outline(polygon: Polygon, point: Point) -> Point:
    best, least = point, FAR
    for side in range(polygon.sides):
        a, b = edge(polygon, side)
        nearest, gap = nearest_on_segment(point, a, b)
        if gap < least:
            best, least = nearest, gap
    return best
