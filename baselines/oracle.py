"""The shortest-path oracle: the ceiling for a task, since it alone may ask the simulator."""

import numpy as np

from habitat_ext.agent.primitives import PrimitiveAgent
from habitat_ext.navigation import Navigation, ahead
from habitat_ext.task import Primitive
from ipk.agent import Array, Observation, State

TURN_COST = 0.02  # metres a radian, so that it does not dither between equal headings


class Oracle(PrimitiveAgent):
    """Tries a step along every heading it can turn to, and makes for the one that gains most."""

    def __init__(self, navigation: Navigation) -> None:
        super().__init__(navigation.task)
        self._navigation = navigation
        most_turns = int(180 / self.task.turn_angle)
        self._turns = np.radians(self.task.turn_angle) * np.arange(-most_turns, most_turns + 1)

    def preferences(self, observation: Observation, state: State) -> tuple[Array, State]:
        simulator, progress = self._navigation.simulator, self._navigation.progress
        agents = self._navigation.everyone.repeat(len(self._turns))
        starts, headings = (
            progress["position"][agents],
            (progress["heading"][:, None] + self._turns).ravel(),
        )
        ends = simulator.walk(agents, starts, ahead(starts, headings, self.task.forward_step))
        left = simulator.geodesics(agents, ends, progress["goal"][agents])
        left[np.linalg.norm(ends - starts, axis=1) < 0.01] = np.inf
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
