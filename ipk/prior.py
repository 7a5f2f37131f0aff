"""Priors: anything that suggests a Gaussian over a learner's actions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import torch
from gymnasium import spaces

from ipk.adapter import Adapter
from ipk.agent import Agent, Array, Observation, State, take
from ipk.errors import UsageError
from ipk.randomness import Streams

Controller = Callable[[Any], Any]  # from one observation to one action, in the task's own units


class Prior(Protocol):
    def initial_state(self, count: int) -> State: ...

    def suggest(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, Array, State]:
        """The mean and standard deviation of actions in [-1, 1], and the new state."""


class ControllerAgent:
    """A plain function as an agent."""

    def __init__(self, controller: Controller, space: spaces.Space[Any]) -> None:
        self._controller, self._space = controller, space

    def initial_state(self, count: int) -> State:
        return {}

    def act(self, observation: Observation, state: State, random: Streams) -> tuple[Array, State]:
        each = observation
        if isinstance(observation, dict):
            each = [take(observation, row) for row in range(len(random.counters))]
        return np.stack([self._checked(self._controller(one)) for one in each]), state

    def _checked(self, returned: Any) -> Array:
        space, action = self._space, np.asarray(returned)
        if action.dtype.kind in "iuf" and action.size == math.prod(space.shape or ()):
            action = action.reshape(space.shape or ())
            if isinstance(space, spaces.Box):
                action = action.clip(space.low, space.high).astype(space.dtype)
            if space.contains(action):
                return action
        raise UsageError(f"The controller returned {returned!r}, which is not in {space}.")


class AgentPrior:
    """Any agent as a prior. It claims no spread; the fitted error and the floor give it one."""

    def __init__(self, agent: Agent, adapter: Adapter) -> None:
        self.agent, self._adapter = agent, adapter

    def initial_state(self, count: int) -> State:
        return self.agent.initial_state(count)

    def suggest(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, Array, State]:
        action, state = self.agent.act(observation, state, random)
        mean = self._adapter.normalise(action)
        return mean, np.zeros_like(mean), state


class Reversed:
    """A prior that is wrong on purpose, in some dimensions of the action."""

    def __init__(self, prior: Prior, dimensions: Sequence[int], action_size: int) -> None:
        if not set(dimensions) <= set(range(action_size)):
            raise UsageError(f"ipk.reverse takes action dimensions from 0 to {action_size - 1}.")
        self.inner, self.signs = prior, 1 - 2 * np.isin(range(action_size), dimensions)

    def initial_state(self, count: int) -> State:
        return self.inner.initial_state(count)

    def suggest(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, Array, State]:
        mean, std, state = self.inner.suggest(observation, state, random)
        return mean * self.signs, std, state


class WithPrior:
    """An adapter whose vectors end in a prior's suggestion.

    The model predicts that part like any other, so imagined steps never run the prior.
    """

    def __init__(self, adapter: Adapter, prior: Prior) -> None:
        self.inner, self.prior = adapter, prior
        self._own_entries = list(adapter.initial_state(1))
        inner = adapter.problem
        size, mirror = inner.state_size + 2 * inner.action_size, inner.mirror
        if mirror:  # the mean turns with the action, and the spread stays
            mirror = mirror.extended(torch.cat([mirror.action_signs, mirror.action_signs.abs()]))
        self.problem = replace(inner, state_size=size, mirror=mirror)

    def initial_state(self, count: int) -> State:
        return self.prior.initial_state(count) | self.inner.initial_state(count)

    def perceive(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        vectors, ours = self.inner.perceive(observation, state, random)
        mean, std, theirs = self.prior.suggest(observation, state, random)
        # A prior may keep entries of the same names; what was really seen and done is ours.
        state = theirs | {name: ours[name] for name in self._own_entries}
        return np.concatenate([vectors, mean, std], 1, dtype=np.float32), state

    def actuate(
        self, action: Array, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        return self.inner.actuate(action, observation, state, random)

    def normalise(self, env_action: Array) -> Array:
        return self.inner.normalise(env_action)
