"""PyRobot's model of a LoCoBot under its proportional controller.

A motion is metres ahead, metres to the left, and then radians to the left.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from habitat_ext.noise.draws import uniforms

# The errors of a turn to the left, and of a step forward.
_MEAN = np.array([(0.001, -0.005, 0.043), (0.017, -0.042, 0.031)])
_STD = np.sqrt([(0.001, 0.004, 0.017), (0.007, 0.023, 0.026)])
CUT_OFF = 3.0  # standard deviations
MOST_UNDERSHOOT = 0.95  # of the commanded motion, before the multiplier


def commanded(metres: NDArray[Any], radians: NDArray[Any]) -> NDArray[np.float64]:
    return np.stack([metres, np.zeros_like(metres), radians], 1)


def error_model(metres: NDArray[Any], radians: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each command's mean error and its standard deviation, which is negative for a right turn."""
    kind, mirror = (metres > 0).astype(int), np.ones((len(metres), 3))
    mirror[radians < 0, 2] = -1
    return _MEAN[kind] * mirror, _STD[kind] * mirror


def noisy_motions(
    metres: NDArray[Any], radians: NDArray[Any], multiplier: float, keys: NDArray[Any]
) -> NDArray[np.float64]:
    wanted = commanded(metres, radians)
    mean, std = error_model(metres, radians)
    lowest = np.where(wanted != 0, (-MOST_UNDERSHOOT * wanted - mean) / std, -CUT_OFF)
    low, high = ndtr(lowest.clip(-CUT_OFF)), ndtr(CUT_OFF)
    return wanted + multiplier * (mean + std * ndtri(low + (high - low) * uniforms(keys, 3)))
