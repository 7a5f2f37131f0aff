"""Episodes in progress: poses, rewards and metrics, above any simulator."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from habitat_ext.episodes import Episode
from habitat_ext.simulator import Agents, Points, Simulator
from habitat_ext.task import GOAL, SLACK_REWARD, SUCCESS_REWARD, Task, path_efficiency, point_goal

Observation = dict[str, NDArray[Any]]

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


def ahead(positions: Points, rotations: NDArray[np.float32], metres: Any) -> Points:
    (y, w), targets, length = rotations.T, positions.copy(), np.float32(metres)
    targets[:, 0] -= length * (2 * y * w)
    targets[:, 2] -= length * (1 - 2 * y * y)
    return targets


class Navigation:
    def __init__(self, task: Task, simulator: Simulator, agents: int) -> None:
        self.task = task
        self.simulator = simulator
        self.observed = np.arange(agents)
        self.progress = np.zeros(agents, PROGRESS)
        self.episodes: dict[int, Episode] = {}
        self._images: dict[str, Any] = {
            name: task.observation_space()[name] for name in task.sensors
        }

    def begin(self, agent: int, episode: Episode) -> bool:
        """Place an agent. False if the episode cannot be scored: no path, or none to walk."""
        if agent not in self.episodes or self.episodes[agent].mesh != episode.mesh:
            self.simulator.enter(agent, episode.mesh)
        self.episodes[agent] = episode
        (shortest,) = self.simulator.geodesics(
            np.array([agent]), episode.start[None], episode.goal[None]
        )
        pose = episode.start, episode.heading, rotation_by(episode.heading)
        self.progress[agent] = (*pose, episode.goal, shortest, shortest, 0, 0, False, False)
        return bool(0 < shortest < np.inf)

    def advance(
        self, actions: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[np.bool_], NDArray[np.bool_]]:
        """Returns the rewards, who stopped, and who ran out of time."""
        progress = self.progress
        metres, radians, stopped = self.task.decode(actions)
        before = progress["distance"].copy()
        progress["collided"] = False
        if len(movers := np.flatnonzero(metres)):
            self._move(movers, metres[movers])
        progress["heading"] += radians
        turners = np.flatnonzero(radians)
        progress["rotation"][turners] = turned(progress["rotation"][turners], radians[turners])
        progress["steps"] += 1
        progress["success"] = stopped & (progress["distance"] < self.task.success_distance)
        rewards = SUCCESS_REWARD * progress["success"]
        if self.task.reward == "dense":
            rewards += before - progress["distance"] + SLACK_REWARD
        return rewards, stopped, ~stopped & (progress["steps"] >= self.task.max_steps)

    def _move(self, agents: Agents, metres: NDArray[Any]) -> None:
        progress = self.progress
        starts, rotations = progress["position"][agents], progress["rotation"][agents]
        ends = self.simulator.walk(agents, starts, ahead(starts, rotations, metres))
        moved = np.square(ends - starts).sum(1)
        distances = self.simulator.geodesics(agents, ends, progress["goal"][agents])
        progress["position"][agents] = ends
        progress["collided"][agents] = moved + 1e-5 < metres**2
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
            else np.empty((len(progress), *space.shape), space.dtype)
            for name, space in self._images.items()
        }
        if images:
            poses = np.column_stack([progress["position"], progress["heading"]])
            self.simulator.render(agents, poses, images)
        return images | {
            GOAL: point_goal(progress["position"], progress["heading"], progress["goal"])
        }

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
