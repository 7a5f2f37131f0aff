"""Walls as a compass: most meet at right angles, so their direction holds the heading.

A Kalman filter holds the pose and the walls' direction. Where walls do not agree with it, as in a
round or skewed room, they are ignored, and after a while their direction is taken anew.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from habitat_ext.agent.frames import INVERSE_DEPTH, Camera
from habitat_ext.kernels import kernel
from ipk.agent import Array

REACH = 2  # blocks to either side, over which a surface's slope is taken
BEND, BEND_SHARE = 0.008, 0.01  # the most that a flat surface bends, in inverse metres
LEAN = 0.2  # radians from the vertical
SAME_WALL = 0.1  # radians
LEAST_EVIDENCE = 0.01
WALL_STD, NOISE_STD = 0.004, 0.001  # radians: of building, and of a view that one near wall fills
GATE = 8.0  # standard deviations; a bad match is far worse than it reports
PATIENCE = 12  # views in a row
_HEADING_AGAINST_WALLS = np.array([0, 0, -1.0, 1.0])


class Belief(NamedTuple):
    mean: Array  # the pose, and the walls' direction
    covariance: Array
    patience: int  # how many more views may disagree; 0 while the direction is unknown


def corrected(belief: Belief, direction: float, evidence: float) -> Belief:
    """`direction` is the walls', to the left of the heading, give or take quarter turns."""
    if evidence < LEAST_EVIDENCE:
        return belief
    noise = WALL_STD**2 + NOISE_STD**2 / evidence
    mean, covariance = belief.mean.copy(), belief.covariance.copy()
    if not belief.patience:
        mean[3] = mean[2] + direction
        covariance[3] = covariance[2]
        covariance[:, 3] = covariance[:, 2]
        covariance[3, 3] += noise
        return Belief(mean, covariance, PATIENCE)
    surprise = math.remainder(direction - _HEADING_AGAINST_WALLS @ mean, math.pi / 2)
    shared = covariance @ _HEADING_AGAINST_WALLS
    variance = _HEADING_AGAINST_WALLS @ shared + noise
    if surprise**2 > GATE**2 * variance:
        return belief._replace(patience=belief.patience - 1)
    gain = shared / variance
    return Belief(mean + gain * surprise, covariance - np.outer(gain, shared), PATIENCE)


def wall_direction(frame: Array, camera: Camera) -> tuple[float, float]:
    """The commonest direction of upright surfaces, and the evidence for it, from 0 to 1."""
    normals = _upright_normals(frame[..., INVERSE_DEPTH], camera)
    if not len(normals):
        return 0.0, 0.0
    nearness = abs(normals)
    votes, weights = (normals / nearness) ** 4, nearness.clip(max=1) ** 2  # square walls vote alike
    agreeing = weights
    for _ in range(4):
        winner = np.exp(1j * np.angle(agreeing @ votes))
        agreeing = weights / (1 + (2 - 2 * (votes / winner).real) / (4 * SAME_WALL) ** 2) ** 2
    return float(np.angle(agreeing @ votes)) / 4, float(agreeing.sum()) / frame[..., 0].size


@kernel
def _upright_normals(inverse: Any, camera: Camera) -> Any:
    """Each as ahead + i left, with a length of one over its plane's distance."""
    normals, count = np.empty(inverse.size, np.complex128), 0
    for row in range(REACH, inverse.shape[0] - REACH):
        for column in range(REACH, inverse.shape[1] - REACH):
            here = inverse[row, column]
            left, right = inverse[row, column - REACH], inverse[row, column + REACH]
            above, below = inverse[row - REACH, column], inverse[row + REACH, column]
            bend = abs(left + right - 2 * here) + abs(above + below - 2 * here)
            if min(left, right, above, below) <= 0 or bend > BEND + BEND_SHARE * here:
                continue
            across, down = (right - left) / (2 * REACH), (below - above) / (2 * REACH)
            axial = here - across * (column - camera.centre_column)
            axial, rise = axial - down * (row - camera.centre_row), -down * camera.focal
            ahead = axial * camera.tilt_cos - rise * camera.tilt_sin
            normal = complex(ahead, -across * camera.focal)
            if abs(axial * camera.tilt_sin + rise * camera.tilt_cos) < LEAN * abs(normal):
                normals[count], count = normal, count + 1
    return normals[:count]
