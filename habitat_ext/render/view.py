"""What a camera sees of points, boxes and triangles, eight at a time.

In view space z is the depth, and (x / z, y / z) is in pixels right of and below the image's centre.
"""

import math
from typing import Any, NamedTuple

from habitat_ext.kernels import inner_kernel
from habitat_ext.render.lanes import Lanes, floor, greater, lesser, where

NEAR = 0.01
Vector = tuple[Any, Any, Any]


class View(NamedTuple):
    eye: Vector
    right: Vector  # times the focal length in pixels
    down: Vector  # likewise
    ahead: Vector
    width: int
    height: int


class Footprint(NamedTuple):
    """The pixel centres that each of eight shapes may cover; the last row and column count."""

    visible: Lanes
    left: Lanes
    right: Lanes
    top: Lanes
    bottom: Lanes
    nearest: Lanes


@inner_kernel
def look(eye: Vector, heading: float, tilt: float, focal: float, width: int, height: int) -> View:
    """At heading 0 the camera looks along -z. Positive angles turn it left and tilt it up."""
    sin, cos, rise, run = math.sin(heading), math.cos(heading), math.sin(tilt), math.cos(tilt)
    right = focal * cos, 0.0, -focal * sin
    down = -focal * sin * rise, -focal * run, -focal * cos * rise
    return View(eye, right, down, (-sin * run, rise, -cos * run), width, height)


@inner_kernel
def dot(a: Vector, b: Vector) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner_kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner_kernel
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inner_kernel
def to_view(view: View, point: Vector) -> Vector:
    offset = minus(point, view.eye)
    return dot(offset, view.right), dot(offset, view.down), dot(offset, view.ahead)


@inner_kernel
def _pixel_range(corners: Any, axis: int, pixels: int, passes_camera: Lanes) -> Vector:
    half = pixels / 2
    first = corners[0]
    least = most = first[axis]
    low = high = first[axis] * (1.0 / greater(first[2], NEAR))
    after_start, before_end = first[axis] + first[2] * half, first[2] * half - first[axis]
    for corner in corners[1:]:
        value, reach = corner[axis], corner[2] * half
        projected = value * (1.0 / greater(corner[2], NEAR))
        low, high = lesser(low, projected), greater(high, projected)
        least, most = lesser(least, value), greater(most, value)
        after_start, before_end = (
            greater(after_start, value + reach),
            greater(before_end, reach - value),
        )
    # A shape that reaches behind the camera may spread as far as it would on the near plane.
    low = where(passes_camera, lesser(low, least * (1 / NEAR)), low)
    high = where(passes_camera, greater(high, most * (1 / NEAR)), high)
    margin = 0.002  # covers rounding, so that no pixel is lost between two triangles
    start = greater(floor(low + (half + 0.5 - margin)), 0)
    end = lesser(floor(high + (half - 0.5 + margin)), pixels - 1)
    return (after_start >= 0.0) & (before_end >= 0.0) & (start <= end), start, end


@inner_kernel
def footprint(view: View, corners: Any) -> Footprint:
    """`corners` is a tuple of view-space points that span eight convex shapes."""
    nearest = farthest = corners[0][2]
    for corner in corners[1:]:
        nearest, farthest = lesser(nearest, corner[2]), greater(farthest, corner[2])
    across, left, right = _pixel_range(corners, 0, view.width, nearest < NEAR)
    down, top, bottom = _pixel_range(corners, 1, view.height, nearest < NEAR)
    visible = across & down & (farthest >= NEAR)
    return Footprint(visible, left, right, top, bottom, greater(nearest, NEAR))


@inner_kernel
def box_corners(view: View, low: Vector, high: Vector) -> Any:
    return (
        to_view(view, (low[0], low[1], low[2])),
        to_view(view, (high[0], low[1], low[2])),
        to_view(view, (low[0], high[1], low[2])),
        to_view(view, (high[0], high[1], low[2])),
        to_view(view, (low[0], low[1], high[2])),
        to_view(view, (high[0], low[1], high[2])),
        to_view(view, (low[0], high[1], high[2])),
        to_view(view, (high[0], high[1], high[2])),
    )
