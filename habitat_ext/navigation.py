"""Episodes in progress: poses, rewards and metrics, above any simulator."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from habitat_ext.episodes import Episode
from habitat_ext.noise.motion import commanded
from habitat_ext.simulator import Agents, Points, Simulator
from habitat_ext.task import (
    GOAL,
    LAST_TURN,
    SLACK_REWARD,
    START_GOAL,
    SUCCESS_REWARD,
    Task,
    path_efficiency,
    point_goal,
)

Observation = dict[str, NDArray[Any]]

HEAD_START = 1e-4  # metres
PROGRESS = np.dtype(
    [
        ("position", "f4", 3),
        ("heading", "f8"),
        ("rotation", "f4", 2),  # the heading as Habitat keeps it
        ("goal", "f4", 3),
        ("shortest", "f8"),  # the geodesic at the start
        ("distance", "f8"),  # the geodesic now
        ("travelled", "f8"),
        ("steps", "i8"),
        ("collided", "?"),
        ("success", "?"),
        ("start_goal", "f4", 2),
        ("last_turn", "f4", 1),
        ("noise_key", "i8"),  # decides the noise of the next step, and of the present images
    ],
    align=True,
)


def rotation_by(radians: Any) -> NDArray[np.float32]:
    """The y and w of the quaternion for a turn to the left."""
    return np.stack([np.sin(radians / 2), np.cos(radians / 2)], -1).astype(np.float32)


def turned(rotations: NDArray[np.float32], radians: NDArray[Any]) -> NDArray[np.float32]:
    """Rounded as in Habitat: without sliding, a step's last bit decides how it meets a wall."""
    (y, w), (sin, cos) = rotations.T, rotation_by(radians).T
    y, w = w * sin + y * cos, w * cos - y * sin
    return np.stack([y, w], 1) / np.sqrt(y * y + w * w)[:, None]


def ahead(positions: Points, rotations: NDArray[np.float32], metres: Any, left: Any = 0) -> Points:
    (y, w), targets = rotations.T, positions.copy()
    sin, cos, metres, left = 2 * y * w, 1 - 2 * y * y, np.float32(metres), np.float32(left)
    targets[:, 0] -= metres * sin + left * cos
    targets[:, 2] -= metres * cos - left * sin
    return targets


def clear_of_wall(starts: Points, targets: Points) -> Points:
    """A step that begins just after its start does not count as crossing the wall it stood at."""
    steps = targets - starts
    return starts + steps * (HEAD_START / (np.linalg.norm(steps, axis=-1, keepdims=True) + 1e-9))


class Navigation:
    def __init__(self, task: Task, simulator: Simulator, agents: int) -> None:
        self.blank_images: Callable[..., Any] = np.empty
        self.task = task
        self.simulator = simulator
        self.observed = np.arange(agents)
        self.progress = np.zeros(agents, PROGRESS)
        self.episodes: dict[int, Episode] = {}
        self._images: dict[str, Any] = {
            name: task.observation_space()[name] for name in task.sensors
        }

    def begin(self, agent: int, episode: Episode, noise_key: int = 0) -> bool:
        """Place an agent. False if the episode cannot be scored: no path, or none to walk."""
        if agent not in self.episodes or self.episodes[agent].mesh != episode.mesh:
            self.simulator.enter(agent, episode.mesh)
        self.episodes[agent] = episode
        (shortest,) = self.simulator.geodesics(
            np.array([agent]), episode.start[None], episode.goal[None]
        )
        pose = episode.start, episode.heading, rotation_by(episode.heading)
        so_far = shortest, shortest, 0, 0, False, False
        sensed = point_goal(episode.start[None], episode.heading, episode.goal[None])[0], 0
        self.progress[agent] = (*pose, episode.goal, *so_far, *sensed, noise_key)
        return bool(0 < shortest < np.inf)

    def advance(
        self, actions: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[np.bool_], NDArray[np.bool_]]:
        """Returns the rewards, who stopped, and who ran out of time."""
        progress = self.progress
        self.task.check(actions)
        metres, radians, stopped = self.task.decode(actions)
        motions = commanded(metres, radians)
        if self.task.motion_noise and len(going := np.flatnonzero(~stopped)):
            motions[going] = self.simulator.noisy_motions(
                going, metres[going], radians[going], progress["noise_key"][going]
            )
        before = progress["distance"].copy()
        progress["collided"] = False
        if len(movers := np.flatnonzero(motions[:, 0])):
            self._move(movers, *motions[movers, :2].T)
        progress["last_turn"][:, 0] = radians = motions[:, 2]
        progress["heading"] += radians
        turners = np.flatnonzero(radians)
        progress["rotation"][turners] = turned(progress["rotation"][turners], radians[turners])
        progress["steps"] += 1
        progress["noise_key"] += 1
        progress["success"] = stopped & (progress["distance"] < self.task.success_distance)
        rewards = SUCCESS_REWARD * progress["success"]
        if self.task.reward == "dense":
            rewards += before - progress["distance"] + SLACK_REWARD
        return rewards, stopped, ~stopped & (progress["steps"] >= self.task.max_steps)

    def walk(self, agents: Agents, starts: Points, targets: Points) -> Points:
        if not (self.task.sliding or self.task.sticky_walls):
            starts = clear_of_wall(starts, targets)
        return self.simulator.walk(agents, starts, targets)

    def _move(self, agents: Agents, metres: NDArray[Any], left: NDArray[Any]) -> None:
        progress = self.progress
        starts, rotations = progress["position"][agents], progress["rotation"][agents]
        ends = self.walk(agents, starts, ahead(starts, rotations, metres, left))
        moved = np.square(ends - starts).sum(1)
        distances = self.simulator.geodesics(agents, ends, progress["goal"][agents])
        progress["position"][agents] = ends
        progress["collided"][agents] = moved + 1e-5 < metres**2 + left**2
        progress["travelled"][agents] += np.sqrt(moved)
        # On a rim the agent can snap to another island for a step; that must not reach a reward.
        reachable = np.isfinite(distances)
        progress["distance"][agents[reachable]] = distances[reachable]

    def observe(self, agents: Agents, observation: Observation | None = None) -> Observation:
        """Everyone's observation, or one that is brought up to date for the given agents."""
        progress = self.progress
        images = {
            name: observation[name]
            if observation
            else self.blank_images((len(progress), *space.shape), space.dtype)
            for name, space in self._images.items()
        }
        if images:
            poses = np.column_stack([progress["position"], progress["heading"]])
            self.simulator.render(agents, poses, progress["noise_key"], images)
        sensed = {
            GOAL: point_goal(progress["position"], progress["heading"], progress["goal"]),
            START_GOAL: progress["start_goal"].copy(),
            LAST_TURN: progress["last_turn"].copy(),
        }
        return images | {name: sensed[name] for name in self.task.goal_sensors}

    def metrics(self) -> dict[str, NDArray[Any]]:
        progress = self.progress.copy()
        efficiency = path_efficiency(progress["shortest"], progress["travelled"])
        return {
            "position": progress["position"],
            "heading": progress["heading"],
            "collided": progress["collided"],
            "distance_to_goal": progress["distance"],
            "success": progress["success"].astype(float),
            "spl": progress["success"] * efficiency,
            "soft_spl": np.maximum(0, 1 - progress["distance"] / progress["shortest"]) * efficiency,
        }
