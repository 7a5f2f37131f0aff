"""habitat-sim behind the `Simulator` interface, in worker processes that hold a scene each."""

import importlib.util
import os
import subprocess
import sys
import tempfile
from collections import Counter
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from habitat_ext.errors import DataError, SimulatorError
from habitat_ext.simulator import Agents, Images, Keys, Points
from habitat_ext.task import Task

LEAST_SCENES_AT_ONCE = 4  # DD-PPO's number of environments
LAST_WORDS = 6  # lines of a worker's output that explain its death


def require_habitat(module: str = "habitat_sim") -> None:
    if importlib.util.find_spec(module) is None:
        raise DataError(
            f"This needs Habitat, and {module} is not installed. Build habitat-sim 0.3.4 from "
            "https://github.com/facebookresearch/habitat-sim, as docs/habitat.md describes. "
            "The built-in backend, which is the default, reads the same files and needs no Habitat."
        )


class _Worker:
    def __init__(self) -> None:
        self.mesh: Path | None = None
        self._connection, theirs = Pipe()
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-m", "habitat_ext.habitat_worker", str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdout=self._output,
            stderr=self._output,
            env={"HABITAT_SIM_LOG": "quiet", "MAGNUM_LOG": "quiet"} | os.environ,
        )
        theirs.close()

    def ask(self, method: str, *arguments: Any) -> None:
        try:
            self._connection.send((method, arguments))
        except OSError:
            raise self._death() from None

    def answer(self) -> Any:
        try:
            result, error = self._connection.recv()
        except EOFError, OSError:
            raise self._death() from None
        if error:
            raise SimulatorError(f"habitat-sim failed in {self.mesh}: {error}", self.mesh)
        return result

    def _death(self) -> SimulatorError:
        code = self._process.wait()
        self._output.seek(0)
        lines = self._output.read().decode(errors="replace").strip().splitlines()[-LAST_WORDS:]
        how = f"signal {-code}" if code < 0 else f"exit code {code}"
        message = "\n  ".join([f"habitat-sim ended with {how} in {self.mesh}.", *lines])
        return SimulatorError(message, self.mesh)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._connection.close()
        self._output.close()


class HabitatSimulator:
    """Agents in one scene share a worker, unless there is a core to spare."""

    def __init__(self, task: Task, agents: int, gpu: int) -> None:
        require_habitat()
        self._task, self._gpu = task, gpu
        self.distorts_depth = task.depth_noise > 0
        self._cores = numba.config.NUMBA_NUM_THREADS
        self.scenes_at_once = min(agents, max(self._cores, LEAST_SCENES_AT_ONCE))
        self._workers: list[_Worker] = []
        self._worker_of: dict[int, _Worker] = {}

    def enter(self, agent: int, mesh: Path) -> None:
        self._worker_of.pop(agent, None)
        load = Counter(self._worker_of.values())
        ready = [worker for worker in self._workers if worker.mesh == mesh]
        worker = min(ready, key=lambda each: load[each], default=None)
        if worker is None or (load[worker] and len(load) < self._cores):
            worker = next((each for each in self._workers if not load[each]), None)
            if worker is None:
                self._workers.append(worker := _Worker())
            worker.mesh = mesh
            worker.ask("load", mesh, self._task, self._gpu)
            try:
                worker.answer()
            except SimulatorError:
                self._workers.remove(worker)
                worker.close()
                raise
        self._worker_of[agent] = worker

    def _ask_all(self, method: str, agents: Agents, *columns: NDArray[Any]) -> list[Any]:
        """An answer for each row. All workers are asked before any is waited for."""
        rows: dict[_Worker, list[int]] = {}
        for row, agent in enumerate(agents.tolist()):
            rows.setdefault(self._worker_of[agent], []).append(row)
        for worker, theirs in rows.items():
            worker.ask(method, *(column[theirs] for column in columns))
        answers: dict[int, Any] = {}
        for worker, theirs in rows.items():
            answers |= zip(theirs, worker.answer(), strict=True)
        return [answers[row] for row in range(len(agents))]

    def walk(self, agents: Agents, starts: Points, targets: Points) -> Points:
        return np.array(self._ask_all("walk", agents, starts, targets))

    def geodesics(self, agents: Agents, starts: Points, goals: Points) -> NDArray[np.float32]:
        return np.array(self._ask_all("geodesics", agents, starts, goals))

    def noisy_motions(
        self, agents: Agents, metres: NDArray[Any], radians: NDArray[Any], keys: Keys
    ) -> NDArray[np.float64]:
        return np.array(self._ask_all("noisy_motions", agents, metres, radians, keys))

    def render(self, agents: Agents, poses: NDArray[Any], keys: Keys, images: Images) -> None:
        """habitat-sim's sensor noise takes no seed, so it ignores the keys."""
        for agent, view in zip(agents, self._ask_all("render", agents, poses[agents]), strict=True):
            for name, image in view.items():
                images[name][agent] = image

    def close(self) -> None:
        while self._workers:
            self._workers.pop().close()
