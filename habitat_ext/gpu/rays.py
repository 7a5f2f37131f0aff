"""The kernel: find the triangle that a pixel's ray meets first, and shade it as the CPU does."""

from typing import Any

import numpy as np
from numba import cuda

from habitat_ext.gpu.shared import device_function, shared
from habitat_ext.render.lanes import WIDTH
from habitat_ext.render.model import Model
from habitat_ext.render.tree import MAX_DEPTH
from habitat_ext.render.view import NEAR, Vector, View

look, to_view, single = shared.look, shared.to_view, shared.single
weight_planes, blend, shade = shared.weight_planes, shared.blend, shared.shade
depth_reading, paint_of = shared.depth_reading, shared.paint_of
texel_at, tint_at = shared.texel_at, shared.tint_at
_NEAR, _NOTHING = np.float32(NEAR), np.float32(1e30)
_SLACK = np.float32(1e-5)  # covers rounding, so that no ray slips between two triangles or boxes
_EVERY_CHILD = (1 << WIDTH) - 1


def draw_pixel(
    atlas: Any, starts: Any, agents: Any, poses: Any, lens: Any, rgb: Any, depth: Any
) -> None:
    """As `draw_all`, but `atlas` holds every scene, and `starts` where each agent's begins."""
    column, row, index = cuda.grid(3)
    height, width = depth.shape[1], depth.shape[2]
    if row >= height or column >= width:
        return
    agent, (tilt, focal, least, most) = agents[index], lens
    start, pose = starts[agent], poses[agent]
    model = Model(
        atlas[0][start[0] :],
        atlas[1][start[1] :],
        atlas[2][start[2] :],
        atlas[3][start[3] :],
        atlas[4][start[4] :],
    )
    view = _in_singles(look((pose[0], pose[1], pose[2]), pose[3], tilt, focal, width, height))
    x, y = np.float32(column - (width - 1) / 2), np.float32(row - (height - 1) / 2)
    triangle, metres = _first_hit(model, view, _ray_steps(view, x / focal**2, y / focal**2), x, y)
    closeness = 1 / metres if triangle >= 0 else 0.0
    depth[agent, row, column, 0] = depth_reading(closeness, least, 1 / (most - least))
    if len(rgb):
        colour = _colour(model, view, triangle, x, y) if triangle >= 0 else 0
        for channel in range(3):
            rgb[agent, row, column, channel] = colour >> 8 * channel & 255


@device_function
def _in_singles(view: View) -> View:
    eye, right, down = single(view.eye, 1.0), single(view.right, 1.0), single(view.down, 1.0)
    return View(eye, right, down, single(view.ahead, 1.0), view.width, view.height)


@device_function
def _ray_steps(view: View, right: float, down: float) -> Vector:
    """The depth that the ray gains for each metre along x, y and z."""
    return (
        np.float32(1 / (view.ahead[0] + right * view.right[0] + down * view.down[0] + 1e-20)),
        np.float32(1 / (view.ahead[1] + right * view.right[1] + down * view.down[1] + 1e-20)),
        np.float32(1 / (view.ahead[2] + right * view.right[2] + down * view.down[2] + 1e-20)),
    )


@device_function
def _first_hit(model: Model, view: View, steps: Vector, x: Any, y: Any) -> tuple[int, Any]:
    """The triangle, or -1, and its depth."""
    nodes, untried = cuda.local.array(MAX_DEPTH, np.int32), cuda.local.array(MAX_DEPTH, np.int32)
    nodes[0], untried[0] = 0, _EVERY_CHILD
    level, hit, reach = 0, -1, _NOTHING
    while level >= 0:
        node = model.nodes[nodes[level]]
        child, untried[level] = _nearest_child(node, untried[level], view.eye, steps, reach)
        if child > 0:
            level += 1
            nodes[level], untried[level] = child, _EVERY_CHILD
        elif child < 0:
            for triangle in range(WIDTH * ~child, WIDTH * (~child + 1)):
                metres = _depth_on(_corners(model, view, triangle), x, y)
                if _NEAR <= metres < reach:
                    hit, reach = triangle, metres
        else:
            level -= 1
    return hit, reach


@device_function
def _nearest_child(node: Any, untried: int, eye: Vector, steps: Vector, reach: Any) -> Any:
    """Of the untried children that the ray enters within reach: the first, or 0, and the rest."""
    first, least, entered = 0, reach, 0
    for index in range(WIDTH):
        if untried >> index & 1 and node["children"][index]:
            enters, leaves = _NEAR, reach
            for axis in range(3):
                low = (node["bounds"][0, axis, index] - eye[axis]) * steps[axis]
                high = (node["bounds"][1, axis, index] - eye[axis]) * steps[axis]
                enters, leaves = max(enters, min(low, high)), min(leaves, max(low, high))
            if enters - _SLACK * enters <= leaves:
                if not entered or enters < least:
                    first, least = index, enters
                entered |= 1 << index
    return node["children"][first] if entered else 0, entered & ~(1 << first)


@device_function
def _corner(leaf: Any, corner: int, lane: int) -> Vector:
    return leaf[corner, 0, lane], leaf[corner, 1, lane], leaf[corner, 2, lane]


@device_function
def _corners(model: Model, view: View, triangle: int) -> Any:
    leaf, lane = model.leaves[triangle // WIDTH], triangle % WIDTH
    a, b, c = _corner(leaf, 0, lane), _corner(leaf, 1, lane), _corner(leaf, 2, lane)
    return to_view(view, a), to_view(view, b), to_view(view, c)


@device_function
def _depth_on(corners: Any, x: Any, y: Any) -> Any:
    """Where the ray meets the triangle's front. Sheared onto the z axis, float32 is enough."""
    a, b, c = corners
    sheared = _sheared(a, x, y), _sheared(b, x, y), _sheared(c, x, y)
    (of_a, of_b, of_c), volume = weight_planes(sheared)
    total = of_a[2] + of_b[2] + of_c[2]
    is_inside = total > 0 and min(of_a[2], of_b[2], of_c[2]) >= -_SLACK * total
    return volume / total if is_inside else _NOTHING


@device_function
def _sheared(point: Vector, x: Any, y: Any) -> Vector:
    return point[0] - x * point[2], point[1] - y * point[2], point[2]


@device_function
def _doubled(point: Vector) -> Vector:
    return np.float64(point[0]), np.float64(point[1]), np.float64(point[2])


@device_function
def _colour(model: Model, view: View, triangle: int, x: Any, y: Any) -> int:
    a, b, c = _corners(model, view, triangle)
    planes, volume = weight_planes((_doubled(a), _doubled(b), _doubled(c)))
    nearness = blend(planes, (1.0, 1.0, 1.0), 1 / volume)
    paint = paint_of(model, triangle, planes, 1 / volume)
    return shade(model, texel_at(paint, nearness, x, y), tint_at(paint, nearness, x, y))
