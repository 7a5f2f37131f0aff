"""Habitat's geodesic: A* over polygons, then a string pulled tight through their doorways.

It is not always the shortest path, and has to be this one for SPL to equal Habitat's.
"""

import heapq
from typing import Any

import numpy as np
from numpy.typing import NDArray

from habitat_ext.kernels import inner_kernel, kernel
from habitat_ext.navmesh.geometry import (
    FAR,
    HALF,
    ZERO,
    Point,
    contains,
    distance,
    edge,
    lerp,
    nearest_on_outline,
    nearest_on_segment,
    point_at,
    squared_distance,
    store_point,
    turn,
)
from habitat_ext.navmesh.locate import connected, snap
from habitat_ext.navmesh.mesh import WALL, NavMesh, Polygon

HEURISTIC_SCALE = np.float32(0.999)
SAME_POINT = np.float32(1 / 16384) ** 2

_NODE = np.dtype(
    [("entry", "f4", (1, 3)), ("cost", "f4"), ("total", "f4"), ("parent", "i4"), ("side", "i4")]
)


@kernel
def geodesic(navmesh: NavMesh, start: Point, goal: Point) -> Any:
    """The length of the path between two points; infinite when there is none."""
    corners = find_path(navmesh, start, goal)
    length = ZERO if len(corners) else FAR
    for index in range(1, len(corners)):
        length += distance(point_at(corners, index - 1), point_at(corners, index))
    return length


@kernel
def find_path(navmesh: NavMesh, start: Point, goal: Point) -> NDArray[np.float32]:
    """The path's corners, both ends included; empty when there is no path."""
    first, origin = snap(navmesh, start)
    last, end = snap(navmesh, goal)
    if not connected(navmesh, first, last):
        return np.empty((0, 3), np.float32)
    nodes = _search(navmesh, first, origin, last, end)
    if nodes[last].total == FAR:
        return np.empty((0, 3), np.float32)
    start, goal = _inside(navmesh.polygons[first], start), _inside(navmesh.polygons[last], goal)
    lefts, rights = _doorways(navmesh, nodes, last, goal)
    corners = np.empty((len(lefts) + 2, 3), np.float32)
    return corners[: _pull_string(start, lefts, rights, corners)]


@inner_kernel
def _inside(polygon: Polygon, point: Point) -> Point:
    return point if contains(polygon, point) else nearest_on_outline(polygon, point)


@kernel
def _search(navmesh: NavMesh, first: int, origin: Point, last: int, end: Point) -> Any:
    """A*, with each polygon placed at the middle of the edge through which it is first seen."""
    nodes: Any = np.empty(len(navmesh.polygons), _NODE)
    for index in range(len(nodes)):
        nodes[index].total = FAR
    store_point(nodes[first].entry, 0, origin)
    nodes[first].cost, nodes[first].total, nodes[first].parent = ZERO, ZERO, -1
    frontier = [(ZERO, np.int32(first))]
    while frontier:
        total, current = heapq.heappop(frontier)
        node, polygon = nodes[current], navmesh.polygons[current]
        if current == last:
            break
        if total > node.total:
            continue
        for side in range(polygon.sides):
            index = polygon.neighbours[side]
            if index in (np.int32(WALL), node.parent) or navmesh.polygons[index].island < 0:
                continue
            neighbour = nodes[index]
            if neighbour.total == FAR:
                a, b = edge(polygon, side)
                store_point(neighbour.entry, 0, lerp(a, b, HALF))
            entry = point_at(neighbour.entry, 0)
            cost = node.cost + distance(point_at(node.entry, 0), entry)
            rest = distance(entry, end)
            total = cost + (rest if index == last else rest * HEURISTIC_SCALE)
            if total < neighbour.total and index != first:
                neighbour.cost, neighbour.total = cost, total
                neighbour.parent, neighbour.side = current, side
                heapq.heappush(frontier, (total, index))
    return nodes


@kernel
def _doorways(navmesh: NavMesh, nodes: Any, last: int, goal: Point) -> tuple[Any, Any]:
    """The two ends of each edge that the path crosses, in order; the goal is the last doorway."""
    count, current = 0, last
    while current >= 0:
        count, current = count + 1, nodes[current].parent
    lefts, rights = np.empty((count, 3), np.float32), np.empty((count, 3), np.float32)
    left, right, node = goal, goal, nodes[last]
    for index in range(count - 1, -1, -1):
        store_point(lefts, index, left)
        store_point(rights, index, right)
        if index > 0:
            left, right = edge(navmesh.polygons[node.parent], node.side)
            node = nodes[node.parent]
    return lefts, rights


@inner_kernel
def _pull_string(start: Point, lefts: Any, rights: Any, corners: Any) -> int:
    """Narrow a funnel doorway by doorway; where its sides cross, the path has a corner."""
    store_point(corners, 0, start)
    count = 1
    apex = left = right = start
    left_index = right_index = index = 0
    if (
        len(lefts) > 1
        and nearest_on_segment(start, point_at(lefts, 0), point_at(rights, 0))[1] < 1e-6
    ):
        index = 1  # standing in the first doorway
    while index < len(lefts) and count < len(corners) - 1:
        new_left, new_right = point_at(lefts, index), point_at(rights, index)
        bend = -1
        if turn(apex, right, new_right) <= 0:
            if squared_distance(apex, right) < SAME_POINT or turn(apex, left, new_right) > 0:
                right, right_index = new_right, index
            else:
                apex, bend = left, left_index
        if bend < 0 and turn(apex, left, new_left) >= 0:
            if squared_distance(apex, left) < SAME_POINT or turn(apex, right, new_left) < 0:
                left, left_index = new_left, index
            else:
                apex, bend = right, right_index
        if bend >= 0:
            store_point(corners, count, apex)
            count += 1
            left = right = apex
            left_index = right_index = index = bend
        index += 1
    store_point(corners, count, point_at(lefts, len(lefts) - 1))
    return count + 1
