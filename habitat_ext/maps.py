"""A top-down map of the floor that the agent is on, with its path so far."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from habitat_ext.navmesh.mesh import NavMesh

FLOOR_REACH = 1.2  # metres above and below the agent that count as its floor
MARGIN = 0.5
_BACKGROUND, _OTHER_FLOORS, _FLOOR = (38, 41, 48), (62, 66, 75), (226, 228, 232)
_SHORTEST, _WALKED, _GOAL, _AGENT = (70, 170, 100), (45, 105, 215), (220, 55, 55), (245, 150, 30)


class TopDownMap:
    """x runs to the right and z down the picture."""

    def __init__(self, navmesh: NavMesh, side: int) -> None:
        self._triangles, self._side = navmesh.triangles, side
        low, high = self._triangles.min((0, 1))[::2], self._triangles.max((0, 1))[::2]
        self._centre = (low + high) / 2
        self._scale = side / (max(high - low) + 2 * MARGIN)

    def pixels(self, points: NDArray[Any]) -> NDArray[Any]:
        return (
            ((points[..., ::2] - self._centre) * self._scale + self._side / 2)
            .round()
            .astype(np.int32)
        )

    def draw(
        self, walked: NDArray[Any], heading: float, shortest: NDArray[Any]
    ) -> NDArray[np.uint8]:
        """`walked` ends at the agent, `shortest` at the goal, which is hollow on other floors."""
        image: Any = np.full((self._side, self._side, 3), _BACKGROUND, np.uint8)
        here = abs(self._triangles[..., 1].mean(1) - walked[-1, 1]) < FLOOR_REACH
        for triangles, colour in (
            (self._triangles[~here], _OTHER_FLOORS),
            (self._triangles[here], _FLOOR),
        ):
            for triangle in self.pixels(triangles):
                cv2.fillConvexPoly(image, triangle, colour)
        for path, colour in (shortest, _SHORTEST), (walked, _WALKED):
            cv2.polylines(image, [self.pixels(path)], False, colour, 2, cv2.LINE_AA)
        goal_is_here = abs(shortest[-1, 1] - walked[-1, 1]) < FLOOR_REACH
        cv2.circle(
            image,
            self.pixels(shortest[-1]).tolist(),
            6,
            _GOAL,
            -1 if goal_is_here else 2,
            cv2.LINE_AA,
        )
        angles = heading + np.array([0, 0.8, -0.8]) * math.pi
        arrow = self.pixels(walked[-1]) - 9 * np.column_stack([np.sin(angles), np.cos(angles)])
        cv2.fillConvexPoly(image, arrow.round().astype(np.int32), _AGENT, cv2.LINE_AA)
        return image
