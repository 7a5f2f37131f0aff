"""RGB-D images, reduced to what odometry compares: inverse depth and brightness, block by block.

Averaging removes most of the sensors' noise. It leaves planes flat, since their inverse depth is
linear in the image.
"""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from habitat_ext.kernels import inner_kernel, kernel
from habitat_ext.task import Task

COLUMNS = 80  # at least, unless the image has fewer
INVERSE_DEPTH, BRIGHTNESS = range(2)  # a frame's layers
DISTORTIONS = 3
_NO_RGB = np.empty((0, 0, 3), np.uint8)


class Camera(NamedTuple):
    """Of reduced frames. The focal length and the centre are in blocks."""

    focal: float
    centre_column: float
    centre_row: float
    tilt_sin: float
    tilt_cos: float


class Reducer:
    def __init__(self, task: Task) -> None:
        (height, width), tilt = task.image_size, math.radians(task.camera_tilt)
        self._block = block = max(1, width // COLUMNS)
        self._depths = np.float32(task.min_depth), np.float32(task.max_depth)
        self.shape = height // block, width // block, 2
        centre = (width / block - 1) / 2, (height / block - 1) / 2
        self.camera = Camera(task.focal_length / block, *centre, math.sin(tilt), math.cos(tilt))

    def __call__(self, depth: NDArray[Any], rgb: NDArray[Any] | None) -> NDArray[np.float32]:
        """Inverse depth is 0 in a block with a hole."""
        return _reduce(depth, _NO_RGB if rgb is None else rgb, self._block, *self._depths)


def blurred(frame: NDArray[np.float32], blocks: float) -> NDArray[np.float32]:
    """Holes stay holes, and do not bleed into what is around them."""
    if not blocks:
        return frame
    is_known = np.sign(frame[..., [INVERSE_DEPTH] * 2])
    sums, weights = (
        cv2.GaussianBlur(each, (0, 0), blocks) for each in (frame * is_known, is_known)
    )
    return sums * is_known / (weights + 1e-9)


@inner_kernel
def distortions_at(column: float, inverse: float, camera: Camera) -> tuple[float, float, float]:
    """The shapes that a depth camera adds to inverse depth: a bow far off, a bow near by, an S."""
    side, near = column / camera.centre_column - 1, min(inverse, 1.0)
    bow = side**2 - 1 / 3
    return bow * (1 - near), bow * near, side * (side**2 - 3 / 5)


@kernel
def straightened(frame: Any, camera: Camera, amounts: Any) -> Any:
    frame = frame.copy()
    for row in frame:
        for column, block in enumerate(row):
            if block[INVERSE_DEPTH] > 0:
                far, near, twist = distortions_at(column, block[INVERSE_DEPTH], camera)
                error = amounts[0] * far + amounts[1] * near + amounts[2] * twist
                block[INVERSE_DEPTH] = max(block[INVERSE_DEPTH] - error, 0)
    return frame


@kernel
def _reduce(depth: Any, rgb: Any, block: int, least: Any, most: Any) -> Any:
    rows, columns = depth.shape[0] // block, depth.shape[1] // block
    frame = np.zeros((rows, columns, 2), np.float32)
    for row in range(rows):
        inverse, colours = (
            np.zeros(depth.shape[1], np.float32),
            np.zeros(3 * rgb.shape[1], np.int32),
        )
        for line in range(row * block, (row + 1) * block):
            for place, value in enumerate(depth[line].reshape(-1)):
                is_measured = (value > 0) & (value < 1)
                metres = least + value * (most - least) if is_measured else np.float32(0)
                inverse[place] += np.float32(1) / metres
            if len(rgb):
                colours += rgb[line].reshape(-1)
        for column in range(columns):
            total = brightness = 0.0
            for place in range(column * block, (column + 1) * block):
                total += inverse[place]
                if len(rgb):
                    brightness += (
                        colours[3 * place] + colours[3 * place + 1] + colours[3 * place + 2]
                    )
            frame[row, column, 0] = total / block**2 if total < np.inf else 0
            frame[row, column, 1] = brightness / (3 * 255 * block**2)
    return frame
