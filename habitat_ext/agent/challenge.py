"""Any agent as a `habitat.Agent`, for `habitat.Benchmark` and `habitat.Challenge`."""

import math
from collections.abc import Mapping
from typing import Any

import habitat
import numpy as np

from habitat_ext.agent.senses import Senses
from ipk.agent import Agent, Array
from ipk.randomness import Streams, key_of

_NAMES = "stop", "move_forward", "turn_left", "turn_right"


class HabitatAgent(habitat.Agent):
    """`actions` is the Habitat config's."""

    def __init__(self, agent: Agent, senses: Senses, actions: Mapping[str, Any], seed: int) -> None:
        self._agent, self._senses, self._actions = agent, senses, actions
        self._spaces = senses.task.observation_space()
        self._random = Streams([key_of(seed)])
        self.reset()

    def reset(self) -> None:
        self._state, self._sensed = self._agent.initial_state(1), self._senses.initial_state(1)
        self._done: Array | None = None

    def act(self, observations: Mapping[str, Array]) -> dict[str, Any]:
        raw = {
            name: np.ascontiguousarray(observations[name], space.dtype)[None]
            for name, space in self._spaces.items()
            if name in observations
        }
        seen, self._sensed = self._senses.perceive(raw, self._sensed, self._done)
        self._done, self._state = self._agent.act(seen, self._state, self._random)
        (action,) = self._done
        if self._senses.task.actions == "discrete":
            return {"action": _NAMES[action]}
        return {"action": "velocity_control", "action_args": self._velocities(*action.tolist())}

    def _velocities(self, forward: float, turn: float, stop: float) -> dict[str, float]:
        """Habitat takes standing nearly still for a stop, so a slow agent is kept turning."""
        control = self._actions["velocity_control"]
        least_turn = 1.001 * control["min_abs_ang_speed"] / control["ang_vel_range"][1]
        if stop > 0:
            forward, turn = -1.0, 0.0
        elif (forward + 1) / 2 * control["lin_vel_range"][1] < control["min_abs_lin_speed"]:
            turn = math.copysign(max(abs(turn), least_turn), turn)
        return {"linear_velocity": forward, "angular_velocity": turn}
