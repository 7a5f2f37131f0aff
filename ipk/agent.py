"""The one interface of every policy, rule and planner."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ipk.randomness import Streams

Array = NDArray[Any]
Observation = Any  # a batch, as the environment gives it: an array, or a dict of arrays
State = dict[str, Array]  # one row for each environment, all zeros when its episode starts
Metrics = dict[str, float]


class Agent(Protocol):
    """Acts on a batch of observations. It sees nothing else, and remembers only through `state`."""

    def initial_state(self, count: int) -> State: ...

    def act(self, observation: Observation, state: State, random: Streams) -> tuple[Array, State]:
        """Returns the actions and the new state, in which entries of other owners are kept."""


def cleared(state: State, rows: NDArray[np.bool_]) -> State:
    """The state with the given environments back at the start of an episode."""
    if not rows.any():
        return state
    copy = {name: values.copy() for name, values in state.items()}
    for values in copy.values():
        values[rows] = 0
    return copy


def take(state: State, rows: Any) -> State:
    return {name: values[rows] for name, values in state.items()}
