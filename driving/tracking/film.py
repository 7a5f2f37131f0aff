"""Tracking from above."""

from typing import Any, NamedTuple

import numpy as np

from driving.canvas import DRIVEN, OTHERS, OURS, PLANNED, ROAD, Canvas
from driving.tracking.task import LENGTH, RADIUS, STEP, WIDTH
from ipk.agent import Array

SIZE, MARGIN = (640, 480), 3.0


class Snapshot(NamedTuple):
    path: Array
    episode: Any  # an EPISODE record


def film_tracking(snapshots: list[Snapshot], verdict: str) -> list[Array]:
    frames = []
    for step, (_, episode) in enumerate(snapshots):
        status = verdict if step == len(snapshots) - 1 else f"{100 * episode['offset']:+.0f} cm"
        frames.append(_draw(snapshots[: step + 1]).captioned(f"{step * STEP:4.1f} s  {status}"))
    return frames


def path_picture(snapshots: list[Snapshot]) -> Array:
    return _draw(snapshots).image


def _draw(snapshots: list[Snapshot]) -> Canvas:
    path, now = snapshots[-1]
    width, height = np.ptp(path, axis=0) + MARGIN
    canvas = Canvas((path.min(0) + path.max(0)) / 2, max(width, height * SIZE[0] / SIZE[1]), SIZE)
    canvas.line(path, PLANNED)
    for index in np.flatnonzero(now["radii"]):
        canvas.line([episode["obstacles"][index, :2] for _, episode in snapshots], ROAD)
        canvas.disc(now["obstacles"][index, :2], now["radii"][index], OTHERS)
    canvas.line([episode["pose"][:2] for _, episode in snapshots], DRIVEN)
    canvas.disc(now["pose"][:2], RADIUS, ROAD)
    canvas.box(now["pose"][:2], now["pose"][2], LENGTH, WIDTH, OURS)
    return canvas
