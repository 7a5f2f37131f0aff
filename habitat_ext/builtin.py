"""The built-in simulator: navmesh and renderer kernels behind the `Simulator` interface."""

import math
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from habitat_ext.mesh_check import reading, require_textures
from habitat_ext.navmesh.batch import geodesics, navmesh_slots, set_navmesh, walk_all
from habitat_ext.noise.motion import noisy_motions
from habitat_ext.noise.sensors import RANGE, SensorNoise, find_redwood_table
from habitat_ext.render.draw import CpuPainter
from habitat_ext.render.model import Model
from habitat_ext.scenes import open_model, open_navmesh
from habitat_ext.simulator import Agents, Images, Keys, Points
from habitat_ext.task import Task

RECENT_MODEL_BYTES = 2**29  # kept open beyond those that agents are in
RECENT_SCENES = 256  # each open model holds a file descriptor
_NO_RGB = np.empty((0, 0, 0, 3), np.uint8)


def _weight(model: Model) -> int:
    return max(sum(array.nbytes for array in model), RECENT_MODEL_BYTES // RECENT_SCENES)


class Painter(Protocol):
    def show(self, models: dict[int, Model]) -> None:
        """These agents see these scenes from now on."""

    def draw(self, agents: Agents, eyes: NDArray[Any], lens: Any, images: Images) -> None: ...


class BuiltinSimulator:
    def __init__(
        self,
        task: Task,
        agents: int,
        redwood_table: str | Path | None,
        painter: Painter | None = None,
    ) -> None:
        self._task, self._painter = task, painter or CpuPainter(agents)
        depths = (0, RANGE) if task.depth_noise else (task.min_depth, task.max_depth)
        self._lens = math.radians(task.camera_tilt), task.focal_length, *map(float, depths)
        table = find_redwood_table(redwood_table) if task.depth_noise else None
        self._noise = SensorNoise(task, table) if task.depth_noise or task.rgb_noise else None
        self.distorts_depth = table is not None
        for_body = partial(
            open_navmesh, agent_radius=task.agent_radius, agent_height=task.agent_height
        )
        self._open_navmesh = lru_cache(RECENT_SCENES)(for_body)
        self._open_model = cached(LRUCache(RECENT_MODEL_BYTES, _weight))(self._checked_model)
        self._agents = self.scenes_at_once = agents
        self._navmesh_slots: Any = None
        self._undrawn: dict[int, Path] = {}  # a model is opened only when it has to be drawn

    def _checked_model(self, mesh: Path) -> Model:
        if "rgb" in self._task.sensors:
            with reading(mesh):
                require_textures(mesh)
        return open_model(mesh)

    def enter(self, agent: int, mesh: Path) -> None:
        navmesh = self._open_navmesh(mesh)
        if self._navmesh_slots is None:
            self._navmesh_slots = navmesh_slots(navmesh, self._agents)
        set_navmesh(self._navmesh_slots, agent, navmesh)
        self._undrawn[agent] = mesh

    def walk(self, agents: Agents, starts: Points, targets: Points) -> Points:
        return walk_all(self._navmesh_slots, agents, starts, targets, self._task.sliding)

    def geodesics(self, agents: Agents, starts: Points, goals: Points) -> NDArray[np.float32]:
        return geodesics(self._navmesh_slots, agents, starts, goals)

    def noisy_motions(
        self, agents: Agents, metres: NDArray[Any], radians: NDArray[Any], keys: Keys
    ) -> NDArray[np.float64]:
        return noisy_motions(metres, radians, self._task.motion_noise, keys)

    def render(self, agents: Agents, poses: NDArray[Any], keys: Keys, images: Images) -> None:
        if self._undrawn:
            models = {mesh: self._open_model(mesh) for mesh in set(self._undrawn.values())}
            self._painter.show({agent: models[mesh] for agent, mesh in self._undrawn.items()})
            self._undrawn.clear()
        both = {"rgb": _NO_RGB} | images
        if "depth" not in both:
            both["depth"] = np.empty((self._agents, *self._task.image_size, 1), np.float32)
        eyes = poses + np.array([0, self._task.camera_height, 0, 0])
        self._painter.draw(agents, eyes, self._lens, both)
        if self._noise:
            self._noise.add(agents, keys, images)

    def close(self) -> None:
        self._navmesh_slots, self._painter = None, CpuPainter(self._agents)  # lets go of the scenes
