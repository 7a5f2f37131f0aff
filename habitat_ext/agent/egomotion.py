"""Search for the motion between two frames: on blurred frames first, and then on sharp ones."""

from typing import NamedTuple

import numpy as np

from habitat_ext.agent.alignment import (
    AHEAD,
    LEFT,
    TURN,
    UNKNOWNS,
    UP,
    Match,
    lift,
    refine,
    with_slopes,
)
from habitat_ext.agent.frames import Camera, blurred
from ipk.agent import Array


class Stage(NamedTuple):
    blur: float  # in blocks
    every: int  # one block in so many becomes a point
    slack: float  # widens the errors that count as small
    evidence: float  # low while searching, so that noise on a blank wall cannot beat the guess
    steps: int


COARSE = Stage(blur=2.0, every=23, slack=2.0, evidence=60.0, steps=6)
MIDDLE = Stage(blur=0.8, every=7, slack=1.0, evidence=60.0, steps=3)
FINE = Stage(blur=0.0, every=1, slack=1.0, evidence=600.0, steps=4)
# Both in standard deviations of the guess.
FIRST_TURNS = np.array([-1.3, 0, 1.3])
ALONG_THE_DOUBT = np.linspace(-3, 3, 21)


def estimate_motion(
    before: Array, after: Array, camera: Camera, means: Array, stds: Array
) -> tuple[Array, Array]:
    """The unknowns and their covariance. Each row of `means` and `stds` is a guess at them."""

    def match(stage: Stage, frames: tuple[Array, Array] = (before, after)) -> Match:
        target, source = (with_slopes(blurred(frame, stage.blur)) for frame in frames)
        return Match(lift(source, camera, stage.every, stage.slack), target, camera, stage.evidence)

    means, stds = means.repeat(len(FIRST_TURNS), 0), stds.repeat(len(FIRST_TURNS), 0)
    starts, middle = means.copy(), match(MIDDLE)
    starts[:, TURN] += np.resize(FIRST_TURNS, len(starts)) * stds[:, TURN]
    starts, _, _ = refine(match(COARSE), starts, means, stds, COARSE.steps)
    starts, costs, precisions = refine(middle, starts, means, stds, MIDDLE.steps)
    best = costs.argmin()
    mean, std = means[best], stds[best]
    start = _best_along_the_doubt(middle, starts[best], precisions[best], mean, std)
    (there,), _, (precision,) = refine(match(FINE), start[None], mean[None], std[None], FINE.steps)
    # What one frame hides biases the match, and the reverse match has the opposite bias.
    start, mean = undone(there)[None], undone(mean)[None]
    (back,), _, _ = refine(match(FINE, (after, before)), start, mean, std[None], FINE.steps)
    gap = (undone(back) - there) / 2
    return there + gap, np.linalg.inv(precision) + np.outer(gap, gap)


def undone(estimate: Array) -> Array:
    """The motion that leads back."""
    back = estimate.copy()
    step = -complex(*estimate[[AHEAD, LEFT]]) * np.exp(-1j * estimate[TURN])
    back[[AHEAD, LEFT, TURN, UP]] = step.real, step.imag, -estimate[TURN], -estimate[UP]
    return back


def _best_along_the_doubt(
    match: Match, start: Array, precision: Array, mean: Array, std: Array
) -> Array:
    """Along a flat wall only its texture tells the motion, and that has many false minima."""
    on_floor = slice(TURN + 1)
    _, axes = np.linalg.eigh((precision * np.outer(std, std))[on_floor, on_floor])
    doubt = np.zeros(UNKNOWNS)
    doubt[on_floor] = axes[:, 0] * std[on_floor]
    tried = start + ALONG_THE_DOUBT[:, None] * doubt
    guess = np.tile(mean, (len(tried), 1)), np.tile(std, (len(tried), 1))
    _, costs, _ = refine(match, tried, *guess, 0)
    tried, costs, _ = refine(match, tried[costs.argsort()[:2]], *guess, MIDDLE.steps)
    return tried[costs.argmin()]
