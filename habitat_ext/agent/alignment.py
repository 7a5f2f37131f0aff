"""How well a motion lays one frame's points on their like in the frame before, and a better one.

An estimate's unknowns are metres ahead, metres to the left, radians to the left, metres up, and the
amounts of the depth camera's distortions. Its cost is the points' mean robust error in inverse
depth and in brightness, plus its distance from a Gaussian guess.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from habitat_ext.agent.frames import BRIGHTNESS, DISTORTIONS, INVERSE_DEPTH, Camera, distortions_at
from habitat_ext.kernels import inner_kernel, kernel

AHEAD, LEFT, TURN, UP, LENS = range(5)
UNKNOWNS = LENS + DISTORTIONS
_VALUE, _ACROSS, _DOWN = range(3)

# The errors that count as small: in inverse metres, as a share of them, in brightness, in blocks.
DEPTH_NOISE, DEPTH_NOISE_SHARE, BRIGHTNESS_NOISE, JITTER = 0.009, 0.02, 0.025, 0.45
BRIGHTNESS_GAIN = 4.0  # the colour camera does not distort
# Made-up points in the mean, so that a motion cannot win by leaving nearly nothing in view.
UNSEEN_SHARE, UNSEEN_COST = 0.03, 1.5
OVERSTEP = 1.3  # noise in the slopes makes Gauss-Newton's steps too short

POINT = np.dtype(
    [
        ("ahead", "f4"),
        ("left", "f4"),
        ("up", "f4"),
        ("brightness", "f4"),
        ("distortions", "f4", DISTORTIONS),
        ("tolerances", "f4", 2),  # the squared errors that cost half of the most
    ]
)


class Match(NamedTuple):
    points: NDArray[Any]  # of the later frame
    target: NDArray[np.float32]  # the earlier frame, with its slopes
    camera: Camera
    evidence: float  # how much the points' mean error weighs against the guess


@kernel
def with_slopes(frame: Any) -> Any:
    """For both layers: the value, and its slopes across and down. All are 0 next to a hole."""
    layers = np.zeros((*frame.shape, 3), np.float32)
    for row in range(1, frame.shape[0] - 1):
        for column in range(1, frame.shape[1] - 1):
            left, right = frame[row, column - 1], frame[row, column + 1]
            above, below = frame[row - 1, column], frame[row + 1, column]
            if min(frame[row, column, 0], left[0], right[0], above[0], below[0]) > 0:
                for kind in range(2):
                    layers[row, column, kind, _VALUE] = frame[row, column, kind]
                    layers[row, column, kind, _ACROSS] = (right[kind] - left[kind]) / 2
                    layers[row, column, kind, _DOWN] = (below[kind] - above[kind]) / 2
    return layers


@kernel
def lift(layers: Any, camera: Camera, every: int, slack: float) -> Any:
    """Some of a frame's blocks as points in the agent's axes."""
    rows, columns = layers.shape[:2]
    points, count = np.empty(rows * columns // every + 1, POINT), 0
    for block in range(0, rows * columns, every):
        row, column = divmod(block, columns)
        inverse, across, down = layers[row, column, INVERSE_DEPTH]
        if inverse <= 0:
            continue
        point, count = points[count], count + 1
        drop = (row - camera.centre_row) / camera.focal
        point.ahead = (camera.tilt_cos + drop * camera.tilt_sin) / inverse
        point.up = (camera.tilt_sin - drop * camera.tilt_cos) / inverse
        point.left = (camera.centre_column - column) / camera.focal / inverse
        for index, shape in enumerate(distortions_at(column, inverse, camera)):
            point.distortions[index] = shape
        noise = DEPTH_NOISE**2 + (DEPTH_NOISE_SHARE * inverse) ** 2
        point.tolerances[INVERSE_DEPTH] = slack**2 * noise + JITTER**2 * (across**2 + down**2)
        point.brightness, across, down = layers[row, column, BRIGHTNESS]
        noise = (slack * BRIGHTNESS_NOISE) ** 2
        point.tolerances[BRIGHTNESS] = noise + JITTER**2 * (across**2 + down**2)
    return points[:count]


@kernel
def refine(match: Match, starts: Any, means: Any, stds: Any, steps: int) -> Any:
    """Gauss-Newton steps from each row. Returns the estimates, their costs and their precisions."""
    estimates, costs = starts.copy(), np.empty(len(starts))
    precisions = np.empty((len(starts), UNKNOWNS, UNKNOWNS))
    rows = np.empty((2 * len(match.points), UNKNOWNS + 1))
    unseen = UNSEEN_SHARE * len(match.points) + 1e-9
    for index, estimate in enumerate(estimates):
        for step in range(steps + 1):
            error, seen = _compare(match, estimate, rows)
            scale, off = match.evidence / (seen + unseen), (estimate - means[index]) / stds[index]
            sums = scale * (rows[: 2 * seen].T @ rows[: 2 * seen])
            costs[index] = scale * (error + UNSEEN_COST * unseen) + off @ off / 2
            precisions[index] = sums[:-1, :-1] + np.diag(stds[index] ** -2.0)
            if step < steps:
                estimate -= OVERSTEP * np.linalg.solve(
                    precisions[index], sums[:-1, -1] + off / stds[index]
                )
    return estimates, costs, precisions


@inner_kernel
def _sample(target: Any, u: float, v: float, kind: int, layer: int) -> float:
    row, column = np.uint32(v), np.uint32(u)
    a, b = target[row, column, kind, layer], target[row, column + 1, kind, layer]
    c, d = target[row + 1, column, kind, layer], target[row + 1, column + 1, kind, layer]
    top, bottom = a + (u - column) * (b - a), c + (u - column) * (d - c)
    return top + (v - row) * (bottom - top)


@inner_kernel
def _is_known(target: Any, u: float, v: float) -> bool:
    if not (0 <= u < target.shape[1] - 1 and 0 <= v < target.shape[0] - 1):
        return False
    row, column, inverse = np.uint32(v), np.uint32(u), target[:, :, INVERSE_DEPTH, _VALUE]
    above = min(inverse[row, column], inverse[row, column + 1])
    return min(above, inverse[row + 1, column], inverse[row + 1, column + 1]) > 0


@kernel
def _compare(match: Match, estimate: Any, rows: Any) -> tuple[float, int]:
    """The summed cost, and the number of points in view.

    Each of those fills two rows with an error's derivatives and then the error, all weighted.
    """
    target, camera = match.target, match.camera
    sin, cos = math.sin(estimate[TURN]), math.cos(estimate[TURN])
    cost, seen = 0.0, 0
    for point in match.points:
        arm = cos * point.ahead - sin * point.left, sin * point.ahead + cos * point.left
        ahead, left, up = arm[0] + estimate[AHEAD], arm[1] + estimate[LEFT], point.up + estimate[UP]
        inverse = 1 / (ahead * camera.tilt_cos + up * camera.tilt_sin)
        zoom = camera.focal * inverse
        x, y = zoom * left, zoom * (up * camera.tilt_cos - ahead * camera.tilt_sin)
        u, v = camera.centre_column - x, camera.centre_row - y
        if inverse <= 0 or not _is_known(target, u, v):
            continue
        for kind in range(2):
            is_depth = kind == INVERSE_DEPTH
            expected = inverse if is_depth else point.brightness
            error = _sample(target, u, v, kind, _VALUE) - expected
            row = rows[2 * seen + kind]
            for index, shape in enumerate(distortions_at(u, inverse, camera)):
                row[LENS + index] = is_depth * (point.distortions[index] - shape)
                error += row[LENS + index] * estimate[LENS + index]
            across, down = _sample(target, u, v, kind, _ACROSS), _sample(target, u, v, kind, _DOWN)
            by_depth = (across * x + down * y + is_depth * inverse) * inverse
            by_left, by_rise = -across * zoom, -down * zoom
            by_ahead = by_depth * camera.tilt_cos - by_rise * camera.tilt_sin
            by_up = by_depth * camera.tilt_sin + by_rise * camera.tilt_cos
            by_turn = arm[0] * by_left - arm[1] * by_ahead
            # Geman and McClure's loss, which lets no occluded point cost more than its gain.
            gain, tolerance = 1.0 if is_depth else BRIGHTNESS_GAIN, point.tolerances[kind]
            share = 1 / (error**2 + tolerance)
            cost += gain * error**2 * share
            weight = math.sqrt(2 * gain * tolerance) * share
            row[AHEAD], row[LEFT], row[TURN], row[UP] = by_ahead, by_left, by_turn, by_up
            row[UNKNOWNS] = error
            for place in range(UNKNOWNS + 1):
                row[place] *= weight
        seen += 1
    return cost, seen
