"""The stop rule. The goal sensor is horizontal, so the rule can fire on the wrong floor."""

import numpy as np

from habitat_ext.agent.primitives import PrimitiveAgent
from habitat_ext.task import GOAL, Primitive, Task
from ipk.agent import Array, Observation, State

MARGIN = 0.95  # success is judged by the geodesic, which is never shorter than the sensor's line


def has_arrived(task: Task, observation: Observation) -> Array:
    return observation[GOAL][:, 0] < MARGIN * task.success_distance


class WithStopRule(PrimitiveAgent):
    """An agent that stops exactly when the rule says so, as SAC, MBPO and IPK do."""

    def __init__(self, agent: PrimitiveAgent) -> None:
        super().__init__(agent.task)
        self._agent = agent

    def initial_state(self, count: int) -> State:
        return self._agent.initial_state(count)

    def preferences(self, observation: Observation, state: State) -> tuple[Array, State]:
        probabilities, state = self._agent.preferences(observation, state)
        is_stop = np.arange(len(Primitive)) == Primitive.STOP
        odds = (probabilities + 1e-12) * (is_stop == has_arrived(self.task, observation)[:, None])
        return odds / odds.sum(1, keepdims=True), state
