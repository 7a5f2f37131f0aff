"""From a robot's raw observations to those that agents act on: small images, and a goal sensor."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from habitat_ext.agent.odometry import DeadReckoning, VisualOdometry
from habitat_ext.task import Task
from ipk.agent import Array, Observation, State
from ipk.errors import UsageError, require_positive

DEAD_MARGIN = 0.06  # of each side of a depth image; the Redwood sensor's widest is 0.05
_ODOMETRIES: dict[str, Callable[[Task], DeadReckoning]] = {
    "visual": partial(VisualOdometry, by_walls=True),
    "no_walls": partial(VisualOdometry, by_walls=False),
    "dead_reckoning": DeadReckoning,
}


@dataclass(frozen=True)
class SensesConfig:
    """What stands between PointNav's sensors and the agent.

    Args:
        resolution: The size that images are scaled down to. A trained agent brings its own.
        odometry: How a task without GPS keeps the goal up to date: by aligning frames and by the
            direction of the walls, by the frames alone, or by the actions alone.
        stop_distance: The success distance that the stop rule aims for, leaving room for drift.
    """

    resolution: int | tuple[int, int] | None = None
    odometry: Literal["visual", "no_walls", "dead_reckoning"] = "visual"
    stop_distance: float | None = None

    def __post_init__(self) -> None:
        require_positive(self, *["stop_distance"] * (self.stop_distance is not None))

    def seen(self, task: Task) -> Task:
        """The task as it appears to the agent."""
        return replace(
            task,
            resolution=self.resolution or task.resolution,
            success_distance=self.stop_distance or task.success_distance,
            gps=True,
        )


def scales_down(task: Task, seen: Task) -> bool:
    (height, width), (seen_height, seen_width) = task.image_size, seen.image_size
    return height >= seen_height and height * seen_width == width * seen_height


class Senses:
    """It is given observations and the agent's actions, and nothing else."""

    def __init__(self, task: Task, config: SensesConfig) -> None:
        self.task, self.seen = task, config.seen(task)
        if not scales_down(task, self.seen):
            raise UsageError(
                f"Images of {task.image_size} cannot be scaled down to senses.resolution "
                f"{self.seen.image_size}: it must be no larger, and of the same shape."
            )
        self._odometry = None if task.gps else _ODOMETRIES[config.odometry](task)
        # Nearest pixels, since a mean of two depths is a surface that is not there.
        self._rows, self._columns = (
            (2 * np.arange(few) + 1) * many // (2 * few)
            for many, few in zip(task.image_size, self.seen.image_size, strict=True)
        )

    @property
    def has_work(self) -> bool:
        task = self.task
        return not task.gps or task.depth_noise > 0 or task.image_size != self.seen.image_size

    def initial_state(self, count: int) -> State:
        return self._odometry.initial_state(count) if self._odometry else {}

    def perceive(
        self, observation: Observation, state: State, actions: Array | None
    ) -> tuple[Observation, State]:
        """`actions` led to this observation; there are none at an episode's start."""
        # habitat-lab has no sensor for the last turn, so agents do without if they must.
        seen = {name: observation[name] for name in self.task.goal_sensors if name in observation}
        if self._odometry:
            seen, state = self._odometry.update(observation, state, actions)
        seen |= {name: self._scaled(observation[name]) for name in self.task.sensors}
        if self.task.depth_noise and "depth" in seen:
            seen["depth"] = _margins_filled(_margins_filled(seen["depth"], 1), 2)
        return seen, state

    def _scaled(self, images: Array) -> Array:
        if images.shape[1:3] == self.seen.image_size:
            return images
        return images.take(self._rows, 1).take(self._columns, 2)


def _margins_filled(depth: Array, axis: int) -> Array:
    """Rows or columns at the rim that measure nothing copy their neighbour, or would seem open."""
    is_live, size = np.asarray(depth[..., 0].any(3 - axis)), depth.shape[axis]
    if is_live[:, [0, -1]].all():
        return depth
    filled = depth.copy()
    for lines, live in zip(filled.swapaxes(1, axis), is_live, strict=True):
        for order in 1, -1:
            if 0 < (dead := live[::order].argmax()) <= DEAD_MARGIN * size + 1:
                lines[::order][:dead] = lines[::order][dead]
    return filled
