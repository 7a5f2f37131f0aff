"""A bounding-volume tree with eight children a node and eight triangles a leaf."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from habitat_ext.kernels import inner_kernel, kernel
from habitat_ext.render.lanes import WIDTH

MAX_DEPTH = 64  # of nodes, which bounds the renderer's stack
_LOPSIDED_DEPTH = 32  # below this, halving keeps the tree within MAX_DEPTH

NODE = np.dtype(
    [
        ("bounds", "f4", (2, 3, WIDTH)),  # low and high corner, xyz, child
        ("children", "i4", WIDTH),  # a node's index, ~index of a leaf, or 0 for none
    ]
)
_EMPTY_BOX = (np.float32(np.inf),) * 3 + (np.float32(-np.inf),) * 3


def build_tree(triangles: NDArray[np.float32]) -> tuple[NDArray[np.void], NDArray[np.int32]]:
    """For a multiple of eight triangles: the nodes, and the order that groups them into leaves."""
    boxes = np.concatenate([triangles.min(1), triangles.max(1)], axis=1)
    centres = boxes[:, :3] + boxes[:, 3:]
    orders = np.argsort(centres.T, kind="stable").astype(np.int32, order="C")
    return _build(boxes, orders), orders[0]


@inner_kernel
def _grow(box: Any, boxes: Any, order: Any, start: int, end: int) -> Any:
    x0, y0, z0, x1, y1, z1 = box
    for position in range(start, end):
        other = boxes[order[position]]
        x0, y0, z0 = min(x0, other[0]), min(y0, other[1]), min(z0, other[2])
        x1, y1, z1 = max(x1, other[3]), max(y1, other[4]), max(z1, other[5])
    return x0, y0, z0, x1, y1, z1


@inner_kernel
def _area(box: Any) -> Any:
    x, y, z = box[3] - box[0], box[4] - box[1], box[5] - box[2]
    return x * y + y * z + z * x


@inner_kernel
def _best_split(boxes: Any, orders: Any, start: int, end: int, costs: Any) -> tuple[int, int]:
    """The axis and place, between whole leaves, with the least area times triangles."""
    middle = start + (end - start) // (2 * WIDTH) * WIDTH
    best, least = (0, middle), np.inf
    for axis in range(3):
        box = _EMPTY_BOX
        for split in range(end - WIDTH, start, -WIDTH):
            box = _grow(box, boxes, orders[axis], split, split + WIDTH)
            costs[split // WIDTH] = _area(box) * (end - split)
        box = _EMPTY_BOX
        for split in range(start + WIDTH, end, WIDTH):
            box = _grow(box, boxes, orders[axis], split - WIDTH, split)
            cost = _area(box) * (split - start) + costs[split // WIDTH]
            if cost < least or (cost == least and abs(split - middle) < abs(best[1] - middle)):
                best, least = (axis, split), cost
    return best


@inner_kernel
def _partition(
    orders: Any, axis: int, start: int, split: int, end: int, goes_first: Any, spare: Any
) -> None:
    """Split the other two axes' orders like this one's, keeping each half sorted."""
    for position in range(start, end):
        goes_first[orders[axis, position]] = position < split
    for other in ((axis + 1) % 3, (axis + 2) % 3):
        first, second = start, split
        for position in range(start, end):
            triangle = orders[other, position]
            early = goes_first[triangle]
            spare[first if early else second] = triangle
            first, second = first + early, second + (not early)
        for position in range(start, end):
            orders[other, position] = spare[position]


@kernel
def _build(boxes: Any, orders: Any) -> Any:
    count = len(boxes)
    nodes: Any = np.zeros(count // WIDTH, NODE)
    costs = np.empty(count // WIDTH)
    goes_first, spare = np.empty(count, np.bool_), np.empty(count, np.int32)
    pending = [(0, 0, count, 0)]
    node_count = 1
    while pending:
        index, start, end, depth = pending.pop()
        parts = [(start, end)]
        while len(parts) < WIDTH:
            largest = 0
            for candidate, (start, end) in enumerate(parts):
                if end - start > parts[largest][1] - parts[largest][0]:
                    largest = candidate
            start, end = parts[largest]
            if end - start == WIDTH:
                break
            axis, split = _best_split(boxes, orders, start, end, costs)
            if depth > _LOPSIDED_DEPTH:
                split = start + (end - start) // (2 * WIDTH) * WIDTH
            _partition(orders, axis, start, split, end, goes_first, spare)
            parts[largest] = (start, split)
            parts.append((split, end))
        node = nodes[index]
        for child, (start, end) in enumerate(parts):
            for side, bound in enumerate(_grow(_EMPTY_BOX, boxes, orders[0], start, end)):
                node.bounds[side // 3, side % 3, child] = bound
            if end - start == WIDTH:
                node.children[child] = ~(start // WIDTH)
            else:
                node.children[child] = node_count
                pending.append((node_count, start, end, depth + 1))
                node_count += 1
    return nodes[:node_count].copy()
