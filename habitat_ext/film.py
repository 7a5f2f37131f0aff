"""Video frames of an episode: what the agent saw, beside its path on the map."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from habitat_ext.episodes import Episode
from habitat_ext.maps import TopDownMap
from habitat_ext.navmesh.path import find_path
from habitat_ext.scenes import open_navmesh
from habitat_ext.task import Task

PANEL, CAPTION = 320, 32
CLOSING_FRAMES = 10


class Snapshot(NamedTuple):
    episode: Episode
    progress: Any  # a PROGRESS record
    images: dict[str, NDArray[Any]]


def _map_drawer(task: Task, snapshots: list[Snapshot], side: int) -> Callable[[int], NDArray[Any]]:
    """Draws the map as it is at a given step."""
    episode = snapshots[0].episode
    navmesh = open_navmesh(episode.mesh, task.agent_radius, task.agent_height)
    top_down = TopDownMap(navmesh, side)
    corners = find_path(navmesh, tuple(episode.start), tuple(episode.goal))
    shortest = np.vstack([corners, episode.goal])
    walked = np.array([snapshot.progress["position"] for snapshot in snapshots])
    return lambda step: top_down.draw(
        walked[: step + 1], snapshots[step].progress["heading"], shortest
    )


def path_picture(task: Task, snapshots: list[Snapshot]) -> NDArray[Any]:
    return _map_drawer(task, snapshots, 2 * PANEL)(len(snapshots) - 1)


def film_episode(task: Task, snapshots: list[Snapshot], verdict: str) -> list[NDArray[Any]]:
    episode, draw_map = snapshots[0].episode, _map_drawer(task, snapshots, PANEL)
    frames = []
    for step, (_, progress, images) in enumerate(snapshots):
        panels = [_panel(image) for image in images.values()]
        frame = np.hstack([*panels, draw_map(step)])
        frame = np.pad(frame, ((0, CAPTION), (0, 0), (0, 0)))
        status = verdict if step == len(snapshots) - 1 else f"{progress['distance']:.1f} m to go"
        caption = f"{episode.scene} {episode.episode_id}   step {step}   {status}"
        cv2.putText(
            frame,
            caption,
            (8, PANEL + 21),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.5,
            (255, 255, 255),
            1,
            cv2.LINE_AA,
        )
        frames.append(frame)
    return frames + frames[-1:] * CLOSING_FRAMES


def _panel(image: NDArray[Any]) -> NDArray[Any]:
    if image.dtype != np.uint8:  # depth; the root spends more greys on what is near
        image = (255 * np.sqrt(image)).astype(np.uint8).repeat(3, 2)
    width = 2 * max(1, round(PANEL / 2 * image.shape[1] / image.shape[0]))
    shrinks = image.shape[0] > PANEL
    return cv2.resize(
        image, (width, PANEL), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_NEAREST
    )
