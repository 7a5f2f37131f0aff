"""What the task needs from a simulator."""

from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from habitat_ext.errors import DataError
from habitat_ext.task import Task

Agents = NDArray[np.int64]  # which of a simulator's agents the rows of other arguments belong to
Points = NDArray[np.float32]
Backend = Literal["builtin", "habitat"]


class Simulator(Protocol):
    """Several agents, each alone in a scene. The caller keeps their poses."""

    scenes_at_once: int  # how many the agents should be spread over

    def enter(self, agent: int, mesh: Path) -> None: ...

    def walk(self, agents: Agents, starts: Points, targets: Points) -> Points:
        """Where each agent ends up when it heads for its target."""

    def geodesics(self, agents: Agents, starts: Points, goals: Points) -> NDArray[np.float32]:
        """Infinite where there is no path."""

    def render(self, agents: Agents, poses: NDArray[Any], images: dict[str, NDArray[Any]]) -> None:
        """Fill these agents' rows of each image. `poses` has every agent's x, y, z and heading."""

    def close(self) -> None: ...


def make_simulator(backend: Backend, task: Task, agents: int, gpu: int) -> Simulator:
    if backend == "builtin":
        from habitat_ext.builtin import BuiltinSimulator

        return BuiltinSimulator(task, agents)
    if backend == "habitat":
        from habitat_ext.habitat_backend import HabitatSimulator

        return HabitatSimulator(task, agents, gpu)
    raise DataError(f"The backend must be builtin or habitat, not {backend!r}.")
