"""What the task needs from a simulator."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from habitat_ext.errors import DataError
from habitat_ext.task import Task

Agents = NDArray[np.int64]  # which of a simulator's agents the rows of other arguments belong to
Points = NDArray[np.float32]
Keys = NDArray[np.int64]  # each decides one agent's noise
Images = dict[str, NDArray[Any]]
Backend = Literal["builtin", "cuda", "habitat"]


class Simulator(Protocol):
    """Several agents, each alone in a scene. The caller keeps their poses."""

    scenes_at_once: int  # how many the agents should be spread over
    distorts_depth: bool  # by the Redwood table

    def enter(self, agent: int, mesh: Path) -> None: ...

    def walk(self, agents: Agents, starts: Points, targets: Points) -> Points:
        """Where each agent ends up when it heads for its target."""

    def geodesics(self, agents: Agents, starts: Points, goals: Points) -> NDArray[np.float32]:
        """Infinite where there is no path."""

    def noisy_motions(
        self, agents: Agents, metres: NDArray[Any], radians: NDArray[Any], keys: Keys
    ) -> NDArray[np.float64]:
        """What comes of each command: metres ahead, metres to the left, then radians."""

    def render(self, agents: Agents, poses: NDArray[Any], keys: Keys, images: Images) -> None:
        """Fill these agents' rows of each image. `poses` has every agent's x, y, z and heading.

        `keys` are every agent's too.
        """

    def close(self) -> None: ...


def make_simulator(
    backend: Backend, task: Task, agents: int, gpu: int, redwood_table: str | Path | None
) -> Simulator:
    if backend == "builtin":
        from habitat_ext.builtin import BuiltinSimulator

        return BuiltinSimulator(task, agents, redwood_table)
    if backend == "cuda":
        if not find_spec("numba_cuda"):
            raise DataError("The backend cuda needs its extra: pip install 'ipk-nav[cuda]'.")
        from habitat_ext.builtin import BuiltinSimulator
        from habitat_ext.gpu.painter import GpuPainter

        return BuiltinSimulator(task, agents, redwood_table, GpuPainter(agents, gpu))
    if backend == "habitat":
        from habitat_ext.habitat_backend import HabitatSimulator

        if redwood_table:
            raise DataError("habitat-sim reads its own Redwood table: leave out redwood_table.")
        return HabitatSimulator(task, agents, gpu)
    raise DataError(f"The backend must be builtin, cuda or habitat, not {backend!r}.")
