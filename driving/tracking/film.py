"""Tracking from above."""

from typing import Any, NamedTuple

import numpy as np

from driving.canvas import DANGER, DRIVEN, OTHERS, OURS, PLANNED, ROAD, Canvas
from driving.tracking.task import LENGTH, RADIUS, STEP, WIDTH
from ipk.agent import Array

SIZE, OVERLAY_SIZE, MARGIN = (640, 480), (960, 540), 3.0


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


def overlay(drives: dict[str, list[Snapshot]]) -> Array:
    """Up to three drives through one scene. A dot marks every two seconds."""
    longest = max(drives.values(), key=len)
    canvas = _scene(longest, OVERLAY_SIZE)
    for line, (name, snapshots) in enumerate(drives.items()):
        colour, track = (DRIVEN, OURS, DANGER)[line], _track(snapshots)
        canvas.line(track, colour)
        for place in track[:: round(2 / STEP)]:
            canvas.disc(place, 0.04, colour)
        clearance = 100 * snapshots[-1].episode["least_clearance"]
        facts = f"least clearance {clearance:.0f} cm, {len(track) * STEP:.1f} s"
        canvas.captioned(f"{name}: {facts}", colour, line)
    return canvas.image


def _track(snapshots: list[Snapshot]) -> list[Array]:
    return [episode["pose"][:2] for _, episode in snapshots]


def _draw(snapshots: list[Snapshot]) -> Canvas:
    canvas, pose = _scene(snapshots, SIZE), snapshots[-1].episode["pose"]
    canvas.line(_track(snapshots), DRIVEN)
    canvas.disc(pose[:2], RADIUS, ROAD)
    canvas.box(pose[:2], pose[2], LENGTH, WIDTH, OURS)
    return canvas


def _scene(snapshots: list[Snapshot], size: tuple[int, int]) -> Canvas:
    path, now = snapshots[-1]
    width, height = np.ptp(path, axis=0) + MARGIN
    canvas = Canvas((path.min(0) + path.max(0)) / 2, max(width, height * size[0] / size[1]), size)
    canvas.line(path, PLANNED)
    for index in np.flatnonzero(now["radii"]):
        canvas.line([episode["obstacles"][index, :2] for _, episode in snapshots], ROAD)
        canvas.disc(now["obstacles"][index, :2], now["radii"][index], OTHERS)
    return canvas
