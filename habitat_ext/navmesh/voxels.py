"""Turn a triangle mesh into the grid cells on which an agent of a given size can stand."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from habitat_ext.errors import DataError
from habitat_ext.kernels import inner_kernel, kernel
from habitat_ext.navmesh.mesh import NavMeshSettings

MAX_COLUMNS = 40_000_000  # 316 m square at Habitat's cell size
SKY = 1 << 20
STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1))  # to the four neighbouring columns, as (x, z)

# A solid stretch of one column. The spans of a column are chained upwards by `above`.
_SPAN = np.dtype([("bottom", "i4"), ("top", "i4"), ("above", "i4"), ("walkable", "?")], align=True)


class Cells(NamedTuple):
    places: NDArray[np.int32]  # (count, xyz) in grid units
    links: NDArray[np.int32]  # (count, 4): the cell reached by each of STEPS, or -1

    def keep(self, mask: NDArray[np.bool_]) -> Cells:
        renumbered = np.append(np.where(mask, np.cumsum(mask) - 1, -1), -1).astype(np.int32)
        return Cells(self.places[mask], renumbered[self.links[mask]])


def standable_cells(triangles: NDArray[np.float32], settings: NavMeshSettings) -> tuple[Cells, Any]:
    """The cells, and the world position of the grid's corner."""
    origin = triangles.min((0, 1))
    cell = settings.cell
    width, levels, depth = ((triangles.max((0, 1)) - origin) / cell + 0.5).astype(int).tolist()
    if width * depth > MAX_COLUMNS or levels >= SKY:
        size = " x ".join(f"{side:,.0f}" for side in (width, levels, depth) * cell)
        raise DataError(f"it measures {size} m, too large for a navmesh. Is its unit the metre?")
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    steepest = math.cos(math.radians(settings.max_slope))
    gentle = normals[:, 1] > steepest * np.linalg.norm(normals, axis=1)

    headroom = max(2, math.ceil(settings.agent_height / settings.cell_height - 1e-6))
    climb = math.floor(settings.max_climb / settings.cell_height + 1e-6)
    radius = max(1, math.ceil(settings.agent_radius / settings.cell_size - 1e-6))
    columns, spans = _rasterise((triangles - origin) / cell, gentle, width, depth, climb)
    cells = Cells(*_find_cells(columns, spans, headroom, climb))
    return cells.keep(_clearance(cells.links, radius) >= 2 * radius), origin


@kernel
def _rasterise(triangles: Any, gentle: Any, width: int, depth: int, climb: int) -> tuple[Any, Any]:
    """Cut each triangle into columns. Returns each column's lowest span, and all spans."""
    columns = np.full((width + 2, depth + 2), -1, np.int32)  # with an empty border
    spans = np.empty(1024, _SPAN)
    count = 0
    strip, piece = np.empty((8, 3), np.float32), np.empty((8, 3), np.float32)
    for index in range(len(triangles)):
        first_z, last_z = _extent(triangles[index], 3, 2)
        for z in range(int(first_z), min(int(last_z) + 1, depth)):
            strip_size = _cut(triangles[index], 3, 2, z, strip)
            if strip_size < 3:
                continue
            first_x, last_x = _extent(strip, strip_size, 0)
            if count + width > len(spans):
                spans = np.concatenate((spans, np.empty(len(spans) + width, _SPAN)))
            for x in range(int(first_x), min(int(last_x) + 1, width)):
                piece_size = _cut(strip, strip_size, 0, x, piece)
                if piece_size >= 3:
                    low, high = _extent(piece, piece_size, 1)
                    span = spans[count]
                    span.bottom, span.walkable = int(low), gentle[index]
                    span.top = max(math.ceil(high), span.bottom + 1)
                    count += _insert(columns[x + 1], z + 1, spans, count, climb)
    return columns, spans


@inner_kernel
def _extent(points: Any, count: int, axis: int) -> tuple[Any, Any]:
    low = high = points[0, axis]
    for index in range(1, count):
        low, high = min(low, points[index, axis]), max(high, points[index, axis])
    return low, high


@inner_kernel
def _cut(points: Any, count: int, axis: int, start: int, out: Any) -> int:
    """Write the part of a convex polygon between `start` and `start + 1`; return its size."""
    size = 0
    for index in range(count):
        a, b = points[index], points[(index + 1) % count]
        if start <= a[axis] <= start + 1 and size < len(out):
            out[size, 0], out[size, 1], out[size, 2] = a[0], a[1], a[2]
            size += 1
        for plane in (start, start + 1) if a[axis] < b[axis] else (start + 1, start):
            if (a[axis] - plane) * (b[axis] - plane) < 0 and size < len(out):
                share = (plane - a[axis]) / (b[axis] - a[axis])
                for other in range(3):
                    out[size, other] = a[other] + (b[other] - a[other]) * share
                size += 1
    return size


@inner_kernel
def _insert(lowest: Any, column: int, spans: Any, new: int, climb: int) -> bool:
    """Chain a span into a column, merged with those it touches. False if it reused an old slot."""
    span, slot = spans[new], new
    below, current = -1, lowest[column]
    while current >= 0 and spans[current].bottom <= span.top:
        other = spans[current]
        if other.top < span.bottom:
            below = current
        else:
            span.bottom, span.top = min(span.bottom, other.bottom), max(span.top, other.top)
            if span.top - other.top <= climb:
                span.walkable |= other.walkable
            slot = current
        current = other.above
    span.above = current
    spans[slot] = span
    if below < 0:
        lowest[column] = slot
    else:
        spans[below].above = slot
    return slot == new


@inner_kernel
def _ceiling(spans: Any, index: int) -> int:
    return spans[index].bottom if index >= 0 else SKY


@inner_kernel
def _is_ledge(
    columns: Any, spans: Any, x: int, z: int, span: Any, headroom: int, climb: int
) -> bool:
    """Whether the agent could fall off a span, or the ground around it is too steep."""
    ceiling = _ceiling(spans, span.above)
    lowest = highest = span.top
    for step_x, step_z in STEPS:
        floor, above = -SKY, columns[x + step_x, z + step_z]
        while True:
            if min(ceiling, _ceiling(spans, above)) - max(span.top, floor) > headroom:
                if floor < span.top - climb:
                    return True
                if floor <= span.top + climb:
                    lowest, highest = min(lowest, floor), max(highest, floor)
            if above < 0:
                break
            floor, above = spans[above].top, spans[above].above
    return highest - lowest > climb


@kernel
def _find_cells(columns: Any, spans: Any, headroom: int, climb: int) -> tuple[Any, Any]:
    """Keep the span tops that the agent fits on, and link those it can step between."""
    places, span_of_cell = np.empty((len(spans), 3), np.int32), np.empty(len(spans), np.int32)
    cell_of_span = np.full(len(spans), -1, np.int32)
    count = 0
    for x in range(1, columns.shape[0] - 1):
        for z in range(1, columns.shape[1] - 1):
            index, ground = columns[x, z], -SKY
            while index >= 0:
                span = spans[index]
                if (
                    (span.walkable or span.top - ground <= climb)  # a low obstacle is a step
                    and _ceiling(spans, span.above) - span.top >= headroom
                    and not _is_ledge(columns, spans, x, z, span, headroom, climb)
                ):
                    places[count, 0], places[count, 1], places[count, 2] = x - 1, span.top, z - 1
                    span_of_cell[count], cell_of_span[index] = index, count
                    count += 1
                index, ground = span.above, span.top if span.walkable else -SKY

    links = np.full((count, 4), -1, np.int32)
    for cell in range(count):
        span = spans[span_of_cell[cell]]
        for direction, (step_x, step_z) in enumerate(STEPS):
            index = columns[places[cell, 0] + 1 + step_x, places[cell, 2] + 1 + step_z]
            while index >= 0:
                other = spans[index]
                ceiling = min(_ceiling(spans, span.above), _ceiling(spans, other.above))
                fits = ceiling - max(span.top, other.top) >= headroom
                if fits and cell_of_span[index] >= 0 and abs(other.top - span.top) <= climb:
                    links[cell, direction] = cell_of_span[index]
                index = other.above
    return places[:count], links


def _clearance(links: NDArray[np.int32], radius: int) -> NDArray[np.int32]:
    """Distance to the nearest rim cell within `radius` steps: 2 a straight step, 3 a diagonal."""
    # Index -1 is a cell that leads nowhere.
    straight = np.append(links.T, np.full((4, 1), -1), axis=1)
    diagonal = np.stack([straight[(turn + 1) % 4][straight[turn]] for turn in range(4)])
    clearance = np.where((straight < 0).any(0), 0, SKY).astype(np.int32)
    for _ in range(radius):
        clearance[-1] = SKY
        nearest = np.minimum(clearance[straight].min(0) + 2, clearance[diagonal].min(0) + 3)
        clearance = np.minimum(clearance, nearest)
    return clearance[:-1]
