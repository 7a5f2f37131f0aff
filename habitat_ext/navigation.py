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


def ahead(positions: Points, headings: NDArray[Any], metres: NDArray[Any] | float) -> Points:
    targets = positions.copy()
    targets[:, 0] -= metres * np.sin(headings)
    targets[:, 2] -= metres * np.cos(headings)
    return targets


class Navigation:
    def __init__(self, task: Task, simulator: Simulator, agents: int) -> None:
        self.task = task
        self.simulator = simulator
        self.everyone = np.arange(agents)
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
        self.progress[agent] = (
            episode.start,
            episode.heading,
            episode.goal,
            shortest,
            shortest,
            0,
            0,
            False,
            False,
        )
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
        progress["steps"] += 1
        progress["success"] = stopped & (progress["distance"] < self.task.success_distance)
        rewards = SUCCESS_REWARD * progress["success"]
        if self.task.reward == "dense":
            rewards += before - progress["distance"] + SLACK_REWARD
        return rewards, stopped, ~stopped & (progress["steps"] >= self.task.max_steps)

    def _move(self, agents: Agents, metres: NDArray[Any]) -> None:
        progress = self.progress
        starts, headings = progress["position"][agents], progress["heading"][agents]
        ends = self.simulator.walk(agents, starts, ahead(starts, headings, metres))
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
