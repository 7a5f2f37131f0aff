"""A bird's-eye picture, drawn in metres with x to the right and y upwards."""

from typing import Any

import cv2
import numpy as np

from ipk.agent import Array

Colour = tuple[int, int, int]
GROUND, ROAD, OURS, OTHERS = (38, 41, 48), (88, 93, 104), (245, 150, 30), (226, 228, 232)
PLANNED, DRIVEN, DANGER = (70, 170, 100), (80, 140, 240), (220, 55, 55)
_SUBPIXEL_BITS = 4


class Canvas:
    def __init__(self, centre: Any, metres: float, size: tuple[int, int]) -> None:
        """`metres` is what its width spans, and `size` its width and height in pixels."""
        self._centre, self._scale, self._size = np.asarray(centre), size[0] / metres, np.array(size)
        self.image: Any = np.full((size[1], size[0], 3), GROUND, np.uint8)

    def _pixels(self, points: Any) -> Array:
        pixels = (np.asarray(points) - self._centre) * [self._scale, -self._scale] + self._size / 2
        return (pixels * 2**_SUBPIXEL_BITS).round().astype(np.int32)

    def line(self, points: Any, colour: Colour, metres: float = 0.0) -> None:
        width = max(2, round(metres * self._scale))
        cv2.polylines(
            self.image, [self._pixels(points)], False, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS
        )

    def disc(self, centre: Any, radius: float, colour: Colour) -> None:
        pixels = round(radius * self._scale * 2**_SUBPIXEL_BITS)
        cv2.circle(
            self.image,
            self._pixels(centre).tolist(),
            pixels,
            colour,
            -1,
            cv2.LINE_AA,
            _SUBPIXEL_BITS,
        )

    def box(self, centre: Any, heading: float, length: float, width: float, colour: Colour) -> None:
        cos, sin = np.cos(heading), np.sin(heading)
        corners = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)]) * [length / 2, width / 2]
        points = self._pixels(corners @ np.array([(cos, sin), (-sin, cos)]) + centre)
        cv2.fillConvexPoly(self.image, points, colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def captioned(self, text: str, colour: Colour = OTHERS, line: int = 0) -> Array:
        font, place = (cv2.FONT_HERSHEY_SIMPLEX, 0.5), (8, 20 + 22 * line)
        (width, _), _ = cv2.getTextSize(text, *font, 1)
        self.image[place[1] - 16 : place[1] + 6, : width + 16] = GROUND
        cv2.putText(self.image, text, place, *font, colour, 1, cv2.LINE_AA)
        return self.image
