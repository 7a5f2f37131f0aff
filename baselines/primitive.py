"""What the agents that choose among Habitat's four actions have in common."""

from abc import ABC, abstractmethod

from habitat_ext.agent.motion import executed, no_motion
from habitat_ext.task import Task
from ipk.agent import Array, Observation, State
from ipk.randomness import Streams


class PrimitiveAgent(ABC):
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

    def execute(self, primitives: Array, observation: Observation, state: State) -> tuple[Array, State]:
        actions = self.task.encode(primitives)
        return actions, state | executed(self.task, observation, primitives, actions)
