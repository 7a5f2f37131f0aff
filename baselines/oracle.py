"""The shortest-path oracle: the ceiling for a task, since it alone may ask the simulator."""

import numpy as np

from habitat_ext.agent.primitives import PrimitiveAgent
from habitat_ext.navigation import Navigation, ahead, turned
from habitat_ext.task import Primitive
from ipk.agent import Array, Observation, State

TURN_COST = 0.02  # metres a radian, so that it does not dither between equal headings
CONTACT_COST = 1.0  # metres


class Oracle(PrimitiveAgent):
    """Tries a step along every heading it can turn to, and makes for the one that gains most."""

    def __init__(self, navigation: Navigation) -> None:
        super().__init__(navigation.task)
        self._navigation = navigation
        most_turns = int(180 / self.task.turn_angle)
        self._turns = np.radians(self.task.turn_angle) * np.arange(-most_turns, most_turns + 1)

    def preferences(self, observation: Observation, state: State) -> tuple[Array, State]:
        simulator, observed = self._navigation.simulator, self._navigation.observed
        progress, agents = self._navigation.progress[observed], observed.repeat(len(self._turns))
        tried = progress.repeat(len(self._turns))
        starts = tried["position"].copy()
        rotations = turned(tried["rotation"], np.tile(self._turns, len(progress)))
        rotations[len(self._turns) // 2 :: len(self._turns)] = progress["rotation"]  # to the bit
        targets = ahead(starts, rotations, self.task.forward_step)
        ends = self._navigation.walk(agents, starts, targets)
        left = simulator.geodesics(agents, ends, tried["goal"].copy())
        left[np.linalg.norm(ends - starts, axis=1) < 0.01] = np.inf
        if not self.task.sliding:  # an agent that has touched a wall may never come free
            left += CONTACT_COST * (ends != targets)[:, ::2].any(1)
        best = self._turns[
            (left.reshape(len(progress), -1) + TURN_COST * abs(self._turns)).argmin(1)
        ]
        arrived = progress["distance"] < self.task.success_distance
        choice = np.select(
            [arrived, best > 0, best < 0],
            [Primitive.STOP, Primitive.LEFT, Primitive.RIGHT],
            Primitive.FORWARD,
        )
        return np.eye(len(Primitive))[choice], state
