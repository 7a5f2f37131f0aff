"""Gaussian noise on colours, and the Redwood model of a structured-light depth camera."""

import importlib.util
from pathlib import Path
from typing import Any

import numpy as np
from numba import prange
from numpy.typing import NDArray

from habitat_ext.errors import DataError
from habitat_ext.kernels import inner_kernel, parallel_kernel
from habitat_ext.noise.draws import normals, starts
from habitat_ext.task import Task

RANGE = 10.0  # metres; what is farther reads as 0
_PIXEL_JITTER = np.float32(0.25)
_STEPS_AT_A_METRE = np.float32(35.13 * 8)  # the sensor measures disparity in eighths of a pixel
_STEP_JITTER = np.float32(0.027778 * 8)
# True over measured depth, for cells of 6 x 8 pixels in a 480 x 640 image, at 1, 3, 5, 7 and 9 m.
TABLE_SHAPE = 80, 80, 5
_IN_HABITAT_SIM = "sensors/noise_models/data/redwood-depth-dist-model.npy"


def find_redwood_table(given: str | Path | None) -> Path | None:
    """The given file, or else habitat-sim's, if that is installed."""
    if given:
        return Path(given)
    package = importlib.util.find_spec("habitat_sim")
    return Path(package.origin).parent / _IN_HABITAT_SIM if package and package.origin else None


def read_redwood_table(path: Path) -> NDArray[np.float32]:
    try:
        table = np.lib.format.open_memmap(path, "r").reshape(TABLE_SHAPE).astype(np.float32)
    except ValueError, TypeError, EOFError:
        raise DataError(f"{path} is no Redwood table: an .npy file of 80 x 400 numbers.") from None
    if not ((table >= 0) & (table < 2)).all():
        raise DataError(f"{path} is no Redwood table: its factors must be from 0 to 2.")
    return np.array(table)


class SensorNoise:
    """Without a table, depth is noisy but not distorted."""

    def __init__(self, task: Task, table: Path | None) -> None:
        self._task = task
        self._table = read_redwood_table(table) if table else np.ones(TABLE_SHAPE, np.float32)

    def add(self, agents: NDArray[Any], keys: NDArray[Any], images: dict[str, Any]) -> None:
        """In place. Depth comes as a share of `RANGE`, and leaves scaled as the task says."""
        task = self._task
        rows = starts(keys[agents], 2 * task.image_size[0]).reshape(len(agents), 2, -1)
        if task.rgb_noise and "rgb" in images:
            _add_grain(images["rgb"], agents, rows, normals(), np.float32(255 * task.rgb_noise))
        if task.depth_noise and "depth" in images:
            settings = np.array([task.depth_noise, task.min_depth, task.max_depth], np.float32)
            _measure_depths(images["depth"], agents, rows, normals(), self._table, settings)


@parallel_kernel
def _add_grain(images: Any, agents: Any, rows: Any, normal: Any, std: Any) -> None:
    for index in prange(len(agents)):
        for row in range(images.shape[1]):
            values, noise = images[agents[index], row].reshape(-1), normal[rows[index, 0, row] :]
            for place in range(len(values)):
                noisy = np.float32(values[place]) + std * noise[place]
                values[place] = np.int32(min(max(noisy, np.float32(0)), np.float32(255)))


@parallel_kernel
def _measure_depths(
    images: Any, agents: Any, rows: Any, normal: Any, table: Any, settings: Any
) -> None:
    height, width = images.shape[1:3]
    cell_rows = (np.arange(height) / max(height - 1, 1) * 479 + 0.5).astype(np.uint32) // 6
    cell_columns = (np.arange(width) / max(width - 1, 1) * 639 + 0.5).astype(np.uint32) // 8
    for index in prange(len(agents)):
        image = images[agents[index]].reshape(height, width)
        halved = image[::2, ::2] * np.float32(RANGE)
        for row in range(height):
            noise = normal[rows[index, 1, row] :][: 3 * width].reshape(3, width)
            _distort(halved, row, noise, table, cell_rows, cell_columns, settings[0], image[row])
            _quantise(image[row], noise[2], settings)


@inner_kernel
def _jittered(place: int, noise: Any, count: int) -> Any:
    moved: Any = np.int32(np.float32(place) + _PIXEL_JITTER * noise + np.float32(0.5))
    return np.uint32(min(max(moved, 0), count - 1))


@inner_kernel
def _distort(
    halved: Any, row: int, noise: Any, table: Any, rows: Any, columns: Any, gain: Any, out: Any
) -> None:
    """A row of inverse depths as the lens passes them on; 0 where it passes none."""
    for column in range(len(out)):
        y = _jittered(row, gain * noise[0, column], len(rows))
        x = _jittered(column, gain * noise[1, column], len(columns))
        metres = halved[np.uint32(y >> 1), np.uint32(x >> 1)]
        level = min(max(np.float32(0.5) * (metres - np.float32(1)), np.float32(0)), np.float32(4))
        below = np.uint32(np.minimum(np.int32(level), 3))
        near = table[rows[y], columns[x], below]
        far = table[rows[y], columns[x], np.uint32(below + 1)]
        factor = near + (level - np.float32(below)) * (far - near)
        out[column] = factor / metres if 0 < metres < RANGE else np.float32(0)


@inner_kernel
def _quantise(values: Any, noise: Any, settings: Any) -> None:
    """From inverse depths to the sensor's readings."""
    gain, least, most = settings[0], settings[1], settings[2]
    zero, one = np.float32(0), np.float32(1)
    for column in range(len(values)):
        steps = np.rint(_STEPS_AT_A_METRE * values[column] + gain * _STEP_JITTER * noise[column])
        metres = _STEPS_AT_A_METRE / steps if (values[column] > 0) & (steps > 0) else zero
        values[column] = min(max((metres - least) / (most - least), zero), one)
