"""The left turn as a gymnasium environment. A step is one decision of the learner's."""

import tempfile
from functools import cache, partial
from pathlib import Path
from typing import Any
from xml.sax import SAXException

import gymnasium
import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv

from driving.extra import require
from driving.left_turn import task
from driving.left_turn.drive import Drive, Moment, Scenario
from driving.left_turn.junctions import write_network, write_routes
from driving.left_turn.road_map import Turn, left_turns
from driving.left_turn.task import LeftTurnTask
from driving.left_turn.traffic import Traffic
from ipk.agent import Array
from ipk.errors import UsageError

MOST_TRIES = 20  # to find a scenario in which the learner is needed
Observation = dict[str, Array]


class LeftTurnEnv(gymnasium.Env[Any, Any]):
    """Takes the fields of `LeftTurnTask`."""

    def __init__(self, **settings: Any) -> None:
        self.task = LeftTurnTask(**settings)
        self.observation_space = self.task.observation_space()
        self.action_space = self.task.action_space()
        self._folder = tempfile.TemporaryDirectory()
        self._network = cache(partial(write_network, folder=Path(self._folder.name)))
        self._routes = cache(partial(write_routes, folder=Path(self._folder.name)))
        self.road_map = cache(_read_map)
        for file in filter(None, (self.task.net, self.task.routes)):
            if not Path(file).is_file():
                raise UsageError(f"There is no file {file}.")

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        for _ in range(MOST_TRIES):
            self.scenario, self._pedals, self._filmed = self._draw_scenario(), list[float](), False
            self._replay()
            if self.drive.turn:
                return self._observe(), self._info()
        raise UsageError(f"In {MOST_TRIES} drives, the route ego met no unprotected left turn.")

    def _draw_scenario(self) -> Scenario:
        settings, random = self.task, self.np_random
        chance = int(random.integers(2**31)), float(random.uniform(*settings.warm_up))
        if settings.net and settings.routes:
            return Scenario(Path(settings.net), Path(settings.routes), *chance)
        junction, density = (
            str(random.choice(names)) for names in (settings.junctions, settings.densities)
        )
        return Scenario(self._network(junction), self._routes(junction, density), *chance)

    def _replay(self) -> None:
        """Bring SUMO to where this episode stands. Another environment may have used it since."""
        traffic = Traffic(*self.scenario)
        _, turns = self.road_map(self.scenario.net, tuple(traffic.route))
        self.drive = Drive(traffic, turns, self.task.max_seconds, self._filmed)
        for pedal in self._pedals:
            self.drive.decide(pedal)

    def film(self) -> list[Moment]:
        """Every tick of this episode. The list grows as the episode goes on."""
        if not self._filmed:
            self._filmed = True
            self._replay()
        return self.drive.moments

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        pedal = self.task.pedal(action)
        if Traffic.live is not self.drive.traffic:
            self._replay()
        drive, before = self.drive, self._return()
        drive.decide(pedal)
        self._pedals.append(pedal)
        ended = drive.has_collided or drive.is_complete
        return (
            self._observe(),
            self._return() - before,
            ended,
            drive.is_over and not ended,
            self._info(),
        )

    def _return(self) -> float:
        drive = self.drive
        return (
            task.COMPLETION_REWARD * drive.is_complete
            - task.COLLISION_PENALTY * drive.has_collided
            - task.VIOLATION_PENALTY * drive.violations
            - task.PENALTY_A_SECOND * drive.seconds
            - task.PENALTY_A_FORCED_MPS * drive.forced_braking
            - task.PENALTY_A_JERK * drive.jerk
        )

    def _observe(self) -> Observation:
        return {name: np.array(part, np.float32) for name, part in self.drive.observation().items()}

    def _info(self) -> dict[str, Any]:
        drive = self.drive
        return {
            "success": float(drive.is_complete),
            "collision": float(drive.has_collided),
            "collided": drive.has_collided,
            "timeout": float(drive.is_over and not drive.is_complete and not drive.has_collided),
            "time_to_cross": drive.seconds,
            "jerk": drive.jerk / max(1, drive.decisions),
            "forced_braking": drive.forced_braking,
            "violations": float(drive.violations),
        }

    def close(self) -> None:
        self._folder.cleanup()


def _read_map(path: Path, route: tuple[str, ...]) -> tuple[Any, dict[str, Turn]]:
    try:
        net = require("sumolib").net.readNet(str(path), withInternal=True, lxml=False)
    except SAXException as error:
        raise UsageError(f"Cannot read the network {path}: {error}") from None
    if not (turns := left_turns(net, list(route))):
        raise UsageError(
            f"The route ego has no left turn with a lane through its junction in {path}."
        )
    return net, turns


def make_vector_env(num_envs: int = 1, **settings: Any) -> VectorEnv[Any, Any, Any]:
    """One environment runs in this process. Several need a process each, for a SUMO each."""
    kind = SyncVectorEnv if num_envs == 1 else AsyncVectorEnv
    return kind(
        [partial(LeftTurnEnv, **settings)] * num_envs, autoreset_mode=AutoresetMode.SAME_STEP
    )
