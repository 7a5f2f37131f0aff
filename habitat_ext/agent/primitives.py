"""Between Habitat's three moves and a continuous (forward, turn) action, in both directions."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from habitat_ext.agent.motion import executed, no_motion
from habitat_ext.task import AS_CONTINUOUS, Primitive, Task
from ipk.agent import Array, Observation, State
from ipk.randomness import Streams

MOVES = AS_CONTINUOUS[Primitive.FORWARD :, :2].copy()  # forward, left, right


def draw_probabilities(action: Tensor) -> Tensor:
    """The odds of each move, in proportion to the action's forward and turn parts."""
    forward, turn = action.unbind(1)
    weights = torch.stack([(forward + 1) / 2, turn.relu(), (-turn).relu()], 1) + 1e-6
    return weights / weights.sum(1, keepdim=True)


def moments(probabilities: Array) -> tuple[Array, Array]:
    """The mean and standard deviation of the moves, given that the agent does not stop."""
    odds = probabilities[:, Primitive.FORWARD :] + 1e-12
    odds = odds / odds.sum(1, keepdims=True)
    mean = odds @ MOVES
    return mean, np.sqrt((odds @ MOVES**2 - mean**2).clip(0))


class PrimitiveAgent(ABC):
    """An agent with odds for Habitat's four actions. It is also a prior."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def initial_state(self, count: int) -> State:
        return no_motion(count)

    @abstractmethod
    def preferences(self, observation: Observation, state: State) -> tuple[Array, State]:
        """The probability of each primitive, and the new state."""

    def act(self, observation: Observation, state: State, random: Streams) -> tuple[Array, State]:
        probabilities, state = self.preferences(observation, state)
        return self.execute(random.choose(probabilities), observation, state)

    def execute(
        self, primitives: Array, observation: Observation, state: State
    ) -> tuple[Array, State]:
        actions = self.task.encode(primitives)
        return actions, state | executed(self.task, observation, primitives, actions)

    def suggest(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, Array, State]:
        probabilities, state = self.preferences(observation, state)
        return *moments(probabilities), state
