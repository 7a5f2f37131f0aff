"""A process that holds one scene in habitat-sim, and answers the backend's requests."""

import math
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from habitat_ext.habitat_noise import noisy_actions, sensor_noise
from habitat_ext.simulator import Points
from habitat_ext.stage import dataset_configs
from habitat_ext.task import Task

# A simulator keeps every scene that it has shown, but a new one takes many seconds in software GL.
KEPT_SCENE_BYTES = 2**25


class Stage:
    def __init__(self) -> None:
        self._sim: Any = None
        self._sizes: dict[Path, int] = {}  # of the scenes that the simulator has loaded

    def load(self, mesh: Path, task: Task, gpu: int) -> None:
        import habitat_sim

        self._task = task
        settings = habitat_sim.SimulatorConfiguration()
        settings.scene_id, settings.gpu_device_id = str(mesh.absolute()), gpu
        settings.scene_dataset_config_file = str(next(iter(dataset_configs(mesh)), "default"))
        settings.navmesh_settings = habitat_sim.NavMeshSettings()
        settings.navmesh_settings.agent_radius = task.agent_radius
        settings.navmesh_settings.agent_height = task.agent_height
        body = habitat_sim.AgentConfiguration(task.agent_height, task.agent_radius, [])
        kinds = {"rgb": habitat_sim.SensorType.COLOR, "depth": habitat_sim.SensorType.DEPTH}
        for name in task.sensors:
            camera = habitat_sim.CameraSensorSpec()
            camera.uuid, camera.sensor_type = name, kinds[name]
            camera.resolution, camera.hfov = list(task.image_size), task.hfov
            camera.position = [0.0, task.camera_height, 0.0]
            camera.orientation = [math.radians(task.camera_tilt), 0.0, 0.0]
            if noise := sensor_noise(task, name):
                camera.noise_model, camera.noise_model_kwargs = noise
            body.sensor_specifications.append(camera)
        configuration = habitat_sim.Configuration(settings, [body])
        self._sizes[mesh] = mesh.stat().st_size
        if self._sim is not None and sum(self._sizes.values()) <= KEPT_SCENE_BYTES:
            self._sim.reconfigure(configuration)
        else:
            self.close()
            self._sim, self._sizes = habitat_sim.Simulator(configuration), {mesh: self._sizes[mesh]}
        self._path, self._state = habitat_sim.ShortestPath, habitat_sim.AgentState
        if not self._sim.pathfinder.is_loaded:
            raise ValueError("it has no navmesh, and none could be built")

    def walk(self, starts: Points, targets: Points) -> Points:
        finder = self._sim.pathfinder
        step = finder.try_step if self._task.sliding else finder.try_step_no_sliding
        return np.array(list(map(step, starts, targets, strict=True)), np.float32)

    def geodesics(self, starts: Points, goals: Points) -> NDArray[np.float32]:
        paths = [self._path() for _ in starts]
        for path, start, goal in zip(paths, starts, goals, strict=True):
            path.requested_start, path.requested_end = start, goal
            self._sim.pathfinder.find_path(path)
        return np.array([path.geodesic_distance for path in paths], np.float32)

    def noisy_motions(self, metres: Any, radians: Any, keys: Any) -> list[tuple[Any, ...]]:
        """Each is tried out on a body at the origin, which no wall holds up."""
        import habitat_sim

        graph, motions = habitat_sim.SceneGraph(), []
        controls = habitat_sim.agent.ObjectControls()
        actions = noisy_actions(self._task)
        for forward, turn, key in zip(metres, radians, keys, strict=True):
            np.random.seed(key % 2**32)
            action = actions[
                "move_forward" if forward else "turn_left" if turn > 0 else "turn_right"
            ]
            body = graph.get_root_node().create_child()
            controls.action(body, action.name, action.actuation, apply_filter=False)
            turned = 2 * math.atan2(body.rotation.vector.y, body.rotation.scalar)
            motions.append((-body.translation.z, -body.translation.x, turned))
        return motions

    def render(self, poses: NDArray[Any]) -> list[dict[str, NDArray[Any]]]:
        return [self._view(pose[:3], pose[3]) for pose in poses]

    def _view(self, position: NDArray[Any], heading: float) -> dict[str, NDArray[Any]]:
        rotation = [0.0, math.sin(heading / 2), 0.0, math.cos(heading / 2)]
        self._sim.get_agent(0).set_state(self._state(position.astype(np.float32), rotation))
        images, task = self._sim.get_sensor_observations(), self._task
        view = {"rgb": images["rgb"][..., :3].copy()} if "rgb" in images else {}
        if "depth" in images:
            depth = (images["depth"] - task.min_depth) / (task.max_depth - task.min_depth)
            view["depth"] = depth.clip(0, 1)[..., None]
        return view

    def close(self) -> None:
        if self._sim is not None:
            self._sim.close()


def serve(connection: Connection) -> None:
    """Each answer is a result and an error, one of which is None."""
    for name in "SIGINT", "SIGTERM", "SIGUSR1":  # the parent still needs us while it saves
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    stage = Stage()
    with suppress(EOFError, ConnectionError):
        while True:
            method, arguments = connection.recv()
            try:
                answer: tuple[Any, str | None] = getattr(stage, method)(*arguments), None
            except Exception as error:
                answer = None, f"{type(error).__name__}: {error}"
            connection.send(answer)
    stage.close()


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
