"""Take one step across the navmesh, as Habitat does."""

from typing import Any

import numpy as np

from habitat_ext.kernels import inner_kernel, kernel
from habitat_ext.navmesh.geometry import (
    FAR,
    HALF,
    ZERO,
    Point,
    contains,
    distance,
    edge,
    flat_squared_distance,
    lerp,
    nearest_on_segment,
    point_at,
)
from habitat_ext.navmesh.locate import connected, snap, surface_point
from habitat_ext.navmesh.mesh import WALL, NavMesh, Polygon

MAX_VISITS = 64
NUDGE = np.float32(1e-4)


@kernel
def walk(navmesh: NavMesh, start: Point, target: Point, sliding: bool) -> Point:
    """Where an agent that heads for the target ends up."""
    first, origin = snap(navmesh, start)
    if not connected(navmesh, first, snap(navmesh, target)[0]):
        return start
    visited = np.empty(MAX_VISITS, np.int32)
    came_from = np.empty(MAX_VISITS, np.int32)
    visited[0], came_from[0] = first, -1
    visit, end = _slide(navmesh, origin, target, visited, came_from)
    polygon = navmesh.polygons[visited[visit]]
    if not sliding:
        least = FAR
        while visit >= 0:
            end, least = _wall_hit(navmesh.polygons[visited[visit]], origin, target, end, least)
            visit = came_from[visit]
    if contains(polygon, end):
        end = end[0], surface_point(navmesh, polygon, end)[1], end[2]
    if not connected(navmesh, first, snap(navmesh, end)[0]):
        centre = _centre(polygon)
        end = lerp(end, centre, NUDGE / distance(end, centre))
    return end


@inner_kernel
def _slide(
    navmesh: NavMesh, origin: Point, target: Point, visited: Any, came_from: Any
) -> tuple[int, Point]:
    """Search the polygons around the step breadth first, for the target or the wall nearest it."""
    middle = lerp(origin, target, HALF)
    radius = distance(origin, target) * HALF + np.float32(0.001)
    best_visit, best, least = 0, origin, FAR
    visit, count = 0, 1
    while visit < count:
        polygon = navmesh.polygons[visited[visit]]
        if contains(polygon, target):
            return visit, target
        for offset in range(polygon.sides):
            side = (offset + polygon.sides - 1) % polygon.sides  # Habitat's order settles ties
            a, b = edge(polygon, side)
            neighbour = polygon.neighbours[side]
            if neighbour == WALL or navmesh.polygons[neighbour].island < 0:
                nearest, gap = nearest_on_segment(target, a, b)
                if gap < least:
                    best_visit, best, least = visit, nearest, gap
            elif count < MAX_VISITS and nearest_on_segment(middle, a, b)[1] <= radius * radius:
                visited[count], came_from[count] = neighbour, visit
                count += _is_new(visited, count)
        visit += 1
    return best_visit, best


@inner_kernel
def _is_new(values: Any, index: int) -> bool:
    earlier = 0
    while values[earlier] != values[index]:
        earlier += 1
    return earlier == index


@inner_kernel
def _wall_hit(
    polygon: Polygon, origin: Point, target: Point, best: Point, least: Any
) -> tuple[Point, Any]:
    """Improve on `best` with the polygon's wall crossing that is nearest the target."""
    step_x, step_z = target[0] - origin[0], target[2] - origin[2]
    for side in range(polygon.sides):
        a, b = edge(polygon, side)
        wall_x, wall_z = b[0] - a[0], b[2] - a[2]
        skew = wall_x * step_z - wall_z * step_x
        if polygon.neighbours[side] != WALL or abs(skew) < 1e-6:
            continue
        gap_x, gap_z = a[0] - origin[0], a[2] - origin[2]
        along_wall = (step_x * gap_z - step_z * gap_x) / skew
        along_step = (wall_x * gap_z - wall_z * gap_x) / skew
        if 0 <= along_wall <= 1 and 0 <= along_step <= 1:
            hit = lerp(a, b, along_wall)
            if flat_squared_distance(hit, target) < least:
                best, least = hit, flat_squared_distance(hit, target)
    return best, least


@inner_kernel
def _centre(polygon: Polygon) -> Point:
    x = y = z = ZERO
    for side in range(polygon.sides):
        corner = point_at(polygon.corners, side)
        x, y, z = x + corner[0], y + corner[1], z + corner[2]
    sides = np.float32(polygon.sides)
    return x / sides, y / sides, z / sides
