"""Any agent as a `habitat.Agent`, for `habitat.Benchmark` and `habitat.Challenge`."""

import math
from collections.abc import Mapping
from typing import Any

import cv2
import habitat
import numpy as np

from habitat_ext.task import GOAL, Task
from ipk.agent import Agent, Array
from ipk.randomness import Streams, key_of

_NAMES = "stop", "move_forward", "turn_left", "turn_right"


class HabitatAgent(habitat.Agent):
    """`actions` is the Habitat config's. Images are scaled to the size that `task` gives."""

    def __init__(self, agent: Agent, task: Task, actions: Mapping[str, Any], seed: int) -> None:
        self._agent, self._task, self._actions = agent, task, actions
        self._random = Streams([key_of(seed)])
        self.reset()

    def reset(self) -> None:
        self._state = self._agent.initial_state(1)

    def act(self, observations: Mapping[str, Array]) -> dict[str, Any]:
        seen = {GOAL: np.array([observations[GOAL]], np.float32)}
        seen |= {name: self._scaled(observations[name]) for name in self._task.sensors}
        (action,), self._state = self._agent.act(seen, self._state, self._random)
        if self._task.actions == "discrete":
            return {"action": _NAMES[action]}
        return {"action": "velocity_control", "action_args": self._velocities(*action.tolist())}

    def _scaled(self, image: Array) -> Array:
        """Nearest pixels, since a mean of two depths is a surface that is not there."""
        height, width = self._task.image_size
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        return image.reshape(1, height, width, -1)

    def _velocities(self, forward: float, turn: float, stop: float) -> dict[str, float]:
        """Habitat takes standing nearly still for a stop, so a slow agent is kept turning."""
        control = self._actions["velocity_control"]
        least_turn = 1.001 * control["min_abs_ang_speed"] / control["ang_vel_range"][1]
        if stop > 0:
            forward, turn = -1.0, 0.0
        elif (forward + 1) / 2 * control["lin_vel_range"][1] < control["min_abs_lin_speed"]:
            turn = math.copysign(max(abs(turn), least_turn), turn)
        return {"linear_velocity": forward, "angular_velocity": turn}
