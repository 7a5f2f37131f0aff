"""Draw whole images: walk the tree from near to far, and skip what cannot be seen."""

from typing import Any

import numpy as np
from numba import prange
from numba.typed import List
from numpy.typing import NDArray

from habitat_ext.kernels import inner_kernel, kernel, parallel_kernel
from habitat_ext.render.lanes import WIDTH, bits, lane, load, store
from habitat_ext.render.memory import prefetch, take_ticket
from habitat_ext.render.model import SURFACE, Model
from habitat_ext.render.raster import Canvas, Rectangle, depth_reading, fill, is_hidden, shade
from habitat_ext.render.tree import MAX_DEPTH, NODE
from habitat_ext.render.view import (
    Footprint,
    Vector,
    View,
    box_corners,
    cross,
    dot,
    footprint,
    look,
    minus,
    to_view,
)

_NODE_BYTES, _LEAF_BYTES = NODE.itemsize, 3 * 3 * WIDTH * 4
_LEAF_SURFACE_BYTES = WIDTH * SURFACE.itemsize
_WAITING = np.dtype([("child", "i4"), ("nearest", "f4"), ("area", "i2", 4)])


# Numba compiles a typed list's own methods anew in every process; these two are cached.
@kernel
def model_slots(model: Model, count: int) -> Any:
    return List([model for _ in range(count)])


@kernel
def set_model(slots: Any, index: int, model: Model) -> None:
    slots[index] = model


class CpuPainter:
    def __init__(self, agents: int) -> None:
        self._agents = agents
        self._slots: Any = None

    def show(self, models: dict[int, Model]) -> None:
        for agent, model in models.items():
            if self._slots is None:
                self._slots = model_slots(model, self._agents)
            set_model(self._slots, agent, model)

    def draw(self, agents: Any, eyes: Any, lens: Any, images: dict[str, Any]) -> None:
        draw_all(self._slots, agents, eyes, lens, images["rgb"], images["depth"])


@parallel_kernel
def draw_all(
    slots: Any,
    agents: NDArray[np.int64],
    poses: NDArray[np.float64],
    lens: tuple[float, float, float, float],
    rgb: NDArray[np.uint8],
    depth: NDArray[np.float32],
) -> None:
    """Fill the given agents' rows of `rgb`, unless it is empty, and of `depth`.

    A pose is the eye's x, y, z and heading. The lens is the tilt, the focal length in pixels, and
    the depths that read as 0 and 1.
    """
    # Some views cost far more than others, so a thread takes the next when it is free.
    tickets = np.empty(1, np.int64)
    tickets[0] = 0  # np.zeros would be a parallel loop of its own
    for _ in prange(len(agents)):
        row = take_ticket(tickets)
        while row < len(agents):
            _draw_agent(slots, agents[row], poses, lens, rgb, depth)
            row = take_ticket(tickets)


@kernel
def _draw_agent(slots: Any, agent: int, poses: Any, lens: Any, rgb: Any, depth: Any) -> None:
    tilt, focal, min_depth, max_depth = lens
    height, width = depth.shape[1:3]
    x, y, z, heading = poses[agent]
    stride = -(-width // WIDTH) * WIDTH
    layers = np.zeros((2, height * stride if len(rgb) else 0), np.int32)
    canvas = Canvas(np.zeros(height * stride, np.float32), layers[0], layers[1], stride)
    view = look((x, y, z), heading, tilt, focal, width, height)
    _draw(slots[agent], view, canvas, np.empty(MAX_DEPTH * WIDTH, _WAITING))
    _write_depth(
        canvas, np.float32(min_depth), np.float32(max_depth), depth[agent].reshape(height, width)
    )
    if len(rgb):
        _write_colours(slots[agent], canvas, rgb[agent].reshape(height, 3 * width))


@inner_kernel
def _write_depth(canvas: Canvas, least: Any, most: Any, image: Any) -> None:
    scale = np.float32(1) / (most - least)
    for row in range(image.shape[0]):
        source, target = canvas.closeness[row * canvas.stride :], image[row]
        for column in range(len(target)):
            target[column] = depth_reading(source[column], least, scale)


@inner_kernel
def _write_colours(model: Model, canvas: Canvas, image: Any) -> None:
    for row in range(image.shape[0]):
        source, target = canvas.texels[row * canvas.stride :], image[row]
        tints = canvas.tints[row * canvas.stride :]
        for column in range(0, canvas.stride, WIDTH):
            store(source, column, shade(model, load(source, column), load(tints, column)))
        for column in range(len(target) // 3):
            colour = source[column]
            target[3 * column], target[3 * column + 1], target[3 * column + 2] = (
                colour,
                colour >> 8,
                colour >> 16,
            )


@inner_kernel
def _load_points(array: Any, index: int) -> Vector:
    start = 3 * WIDTH * index
    return load(array, start), load(array, start + WIDTH), load(array, start + 2 * WIDTH)


@inner_kernel
def _area(seen: Footprint, index: int) -> Rectangle:
    left, right = int(lane(seen.left, index)), int(lane(seen.right, index))
    return Rectangle(left, right, int(lane(seen.top, index)), int(lane(seen.bottom, index)))


@inner_kernel
def _draw(model: Model, view: View, canvas: Canvas, stack: Any) -> None:
    count = _push_children(model, 0, view, stack, 0)
    while count:
        count -= 1
        box = stack[count]
        area = Rectangle(box.area[0], box.area[1], box.area[2], box.area[3])
        if is_hidden(canvas, area, box.nearest):
            continue
        if box.child < 0:
            _draw_leaf(model, ~box.child, view, canvas)
        else:
            count = _push_children(model, box.child, view, stack, count)


@inner_kernel
def _push_children(model: Model, parent: int, view: View, stack: Any, count: int) -> int:
    """Put a node's visible children on the stack, the nearest on top."""
    node = model.nodes[parent]
    seen = footprint(
        view, box_corners(view, _load_points(node.bounds, 0), _load_points(node.bounds, 1))
    )
    visible, base = bits(seen.visible), count
    for index in range(WIDTH):
        if visible >> index & 1 and node.children[index]:
            nearest, place = lane(seen.nearest, index), count
            while place > base and stack[place - 1].nearest < nearest:
                stack[place] = stack[place - 1]
                place -= 1
            box = stack[place]
            box.child, box.nearest = node.children[index], nearest
            box.area[0], box.area[1], box.area[2], box.area[3] = _area(seen, index)
            if box.child < 0:
                prefetch(model.leaves, ~box.child, _LEAF_BYTES)
            else:
                prefetch(model.nodes, box.child, _NODE_BYTES)
            count += 1
    return count


@inner_kernel
def _corner(points: Vector, index: int) -> Vector:
    x, y, z = lane(points[0], index), lane(points[1], index), lane(points[2], index)
    return np.float64(x), np.float64(y), np.float64(z)


@inner_kernel
def _draw_leaf(model: Model, leaf: int, view: View, canvas: Canvas) -> None:
    a = to_view(view, _load_points(model.leaves, 3 * leaf))
    b = to_view(view, _load_points(model.leaves, 3 * leaf + 1))
    c = to_view(view, _load_points(model.leaves, 3 * leaf + 2))
    seen = footprint(view, (a, b, c))
    facing_us = dot(a, cross(minus(b, a), minus(c, a))) < 0.0
    visible = bits(seen.visible & facing_us)
    if visible and len(canvas.texels):
        prefetch(model.surfaces, leaf, _LEAF_SURFACE_BYTES)
    for index in range(WIDTH):
        if visible >> index & 1:
            corners = _corner(a, index), _corner(b, index), _corner(c, index)
            fill(model, WIDTH * leaf + index, corners, _area(seen, index), view, canvas)
