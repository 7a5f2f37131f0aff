"""Fill one triangle's pixels with depth and colour.

With corners a, b, c in view space and a pixel's ray r = (x, y, 1), corner a's barycentric weight
divided by the depth is r . (b x c) / det(a, b, c). That is linear in the pixel, and holds for
triangles that reach behind the camera, so nothing is ever clipped.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from habitat_ext.kernels import inner_kernel
from habitat_ext.render.lanes import (
    WIDTH,
    Lanes,
    bits,
    exponent,
    floor,
    gather,
    greater,
    lane_numbers,
    lesser,
    load,
    store,
    where,
)
from habitat_ext.render.model import Model
from habitat_ext.render.view import NEAR, Vector, View, cross, dot

Plane = Vector  # a linear function of the pixel: its slope in x, in y, and its value at the centre


class Canvas(NamedTuple):
    closeness: NDArray[np.float32]  # 1 / depth, or 0 where nothing is drawn
    # Texels are read only once all is drawn, since most reads would miss the cache for nothing.
    texels: NDArray[np.int32]  # their places; empty when only depth is wanted
    tints: NDArray[np.int32]  # nine bits for each channel, in 256ths
    stride: int  # a row's length, padded to whole lanes


class Paint(NamedTuple):
    """All that shading needs of a triangle."""

    texture: tuple[Any, Any, Any, Any]  # its start, log width, log height and size
    u: Plane  # in texels
    v: Plane
    tinted: bool
    tint: tuple[Plane, Plane, Plane]


_FLAT: Plane = np.float32(0), np.float32(0), np.float32(0)
_WHITE = 256 | 256 << 9 | 256 << 18
_NO_PAINT = Paint((np.int32(0),) * 4, _FLAT, _FLAT, False, (_FLAT,) * 3)


class Rectangle(NamedTuple):
    left: int
    right: int
    top: int
    bottom: int


@inner_kernel
def is_hidden(canvas: Canvas, area: Rectangle, nearest: float) -> bool:
    """Whether everything already drawn in an area lies in front of the given depth."""
    closeness = 1 / nearest
    for row in range(area.top, area.bottom + 1):
        for column in range(area.left & -WIDTH, area.right + 1, WIDTH):
            behind = bits(load(canvas.closeness, row * canvas.stride + column) < closeness)
            if (
                behind >> max(area.left - column, 0) << max(area.left - column, 0)
                & (2 << min(area.right - column, WIDTH)) - 1
            ):
                return False
    return True


@inner_kernel
def single(plane: Plane, scale: float) -> Plane:
    return np.float32(plane[0] * scale), np.float32(plane[1] * scale), np.float32(plane[2] * scale)


@inner_kernel
def _at(plane: Plane, x: Lanes, y: Any) -> Lanes:
    return x * plane[0] + (y * plane[1] + plane[2])


@inner_kernel
def blend(edges: Any, values: Any, scale: float) -> Plane:
    """The plane of a value given at the three corners, divided by the depth."""
    a, b, c = edges
    corners = values[0], values[1], values[2]
    plane = (
        dot((a[0], b[0], c[0]), corners),
        dot((a[1], b[1], c[1]), corners),
        dot((a[2], b[2], c[2]), corners),
    )
    return single(plane, scale)


@inner_kernel
def _row_span(edges: Any, y: Any, centre: Any, area: Rectangle) -> tuple[int, int]:
    """Narrow an area to the columns that a triangle can cover in one row."""
    left, right = np.float32(area.left), np.float32(area.right)
    if area.right - area.left > 2 * WIDTH:
        for edge in edges:
            crossing = centre - (y * edge[1] + edge[2]) / edge[0]
            if edge[0] > 0:
                left = min(max(left, crossing), right)
            elif edge[0] < 0:
                right = max(min(right, crossing + np.float32(0.5)), left)
    return int(left) & -WIDTH, int(right)


@inner_kernel
def weight_planes(corners: Any) -> Any:
    """Each corner's, before division by the volume, and that volume: positive from the front."""
    a, b, c = corners
    planes = cross(c, b), cross(a, c), cross(b, a)
    return planes, dot(a, planes[0])


@inner_kernel
def depth_reading(closeness: Any, least: Any, scale: Any) -> Any:
    """From 0 to 1, and 0 where nothing is hit."""
    zero, one = np.float32(0), np.float32(1)
    value = (one / closeness - least) * scale
    value = value if value < one else one
    return value if (value > 0) & (closeness > 0) else zero


@inner_kernel
def fill(
    model: Model, triangle: int, corners: Any, area: Rectangle, view: View, canvas: Canvas
) -> None:
    exact, volume = weight_planes(corners)
    if not volume > 0:
        return
    # Left unscaled, an edge is the exact negative of its twin in the next triangle: no cracks.
    edges = single(exact[0], 1.0), single(exact[1], 1.0), single(exact[2], 1.0)
    nearness = blend(exact, (1.0, 1.0, 1.0), 1 / volume)
    centre_x, centre_y = np.float32((view.width - 1) / 2), np.float32((view.height - 1) / 2)
    paint, is_known = _NO_PAINT, False  # most small triangles win no pixel, and need none
    for row in range(area.top, area.bottom + 1):
        y = np.float32(row) - centre_y
        left, right = _row_span(edges, y, centre_x, area)
        for column in range(left, right + 1, WIDTH):
            x = lane_numbers() + (np.float32(column) - centre_x)
            pixel = row * canvas.stride + column
            inside = lesser(lesser(_at(edges[0], x, y), _at(edges[1], x, y)), _at(edges[2], x, y))
            closeness, before = _at(nearness, x, y), load(canvas.closeness, pixel)
            wins = (inside >= 0.0) & (closeness > before) & (closeness <= 1 / NEAR)
            if bits(wins):
                store(canvas.closeness, pixel, where(wins, closeness, before))
                if len(canvas.texels):
                    if not is_known:
                        paint, is_known = paint_of(model, triangle, exact, 1 / volume), True
                    texels, tints = texel_at(paint, nearness, x, y), tint_at(paint, nearness, x, y)
                    store(canvas.texels, pixel, where(wins, texels, load(canvas.texels, pixel)))
                    store(canvas.tints, pixel, where(wins, tints, load(canvas.tints, pixel)))


@inner_kernel
def paint_of(model: Model, triangle: int, edges: Any, scale: float) -> Paint:
    surface = model.surfaces[triangle]
    texture = model.textures[surface["texture"]]
    layout = texture["start"], texture["log_width"], texture["log_height"], texture["size"]
    u = blend(edges, surface["uv"][0], scale * (1 << texture["log_width"]))
    v = blend(edges, surface["uv"][1], scale * (1 << texture["log_height"]))
    if not surface["tinted"]:
        return Paint(layout, u, v, False, (_FLAT, _FLAT, _FLAT))
    tint, scale = surface["tint"], scale * 256 / 255
    tints = blend(edges, tint[0], scale), blend(edges, tint[1], scale), blend(edges, tint[2], scale)
    return Paint(layout, u, v, True, tints)


@inner_kernel
def tint_at(paint: Paint, nearness: Plane, x: Lanes, y: Any) -> Lanes:
    tints = floor(x) & 0
    if not paint.tinted:
        return tints | _WHITE
    depth = 1.0 / _at(nearness, x, y)
    for channel in range(3):
        share = lesser(greater(floor(_at(paint.tint[channel], x, y) * depth + 0.5), 0), 256)
        tints = tints | share << 9 * channel
    return tints


@inner_kernel
def texel_at(paint: Paint, nearness: Plane, x: Lanes, y: Any) -> Lanes:
    """The nearest texel of the mipmap level whose texels are about a pixel wide."""
    (start, log_width, log_height, size), u_plane, v_plane = paint.texture, paint.u, paint.v
    depth = 1.0 / _at(nearness, x, y)
    u, v = _at(u_plane, x, y) * depth, _at(v_plane, x, y) * depth
    du_dx, dv_dx = u_plane[0] - u * nearness[0], v_plane[0] - v * nearness[0]
    du_dy, dv_dy = u_plane[1] - u * nearness[1], v_plane[1] - v * nearness[1]
    stretch = greater(du_dx * du_dx + dv_dx * dv_dx, du_dy * du_dy + dv_dy * dv_dy) * depth * depth
    level = lesser(greater(exponent(stretch) + 1 >> 1, 0), min(log_width, log_height))
    column = (floor(u) & (1 << log_width) - 1) >> level
    row = (floor(v) & (1 << log_height) - 1) >> level
    start = start + size - (size >> level + level)
    return start + (row << log_width - level) + column


@inner_kernel
def shade(model: Model, texels: Lanes, tints: Lanes) -> Lanes:
    colours, shaded = gather(model.texels, texels), texels & 0
    for channel in range(3):
        value = (colours >> 8 * channel & 255) * (tints >> 9 * channel & 511) >> 8
        shaded = shaded | value << 8 * channel
    return shaded
