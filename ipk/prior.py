"""Priors: anything that suggests a Gaussian over a learner's actions."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import torch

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

    def __init__(self, controller: Controller) -> None:
        self._controller = controller

    def initial_state(self, count: int) -> State:
        return {}

    def act(self, observation: Observation, state: State, random: Streams) -> tuple[Array, State]:
        rows = range(len(random.counters))
        each = (
            [take(observation, row) for row in rows]
            if isinstance(observation, dict)
            else observation
        )
        actions = np.array([self._controller(one) for one in each])
        if actions.dtype.kind not in "iuf" or not np.isfinite(actions).all():
            raise UsageError(f"The controller must return finite numbers, and returned {actions}.")
        return actions, state


class AgentPrior:
    """Any agent as a prior. It claims no spread; the fitted error and the floor give it one."""

    def __init__(self, agent: Agent, adapter: Adapter) -> None:
        self._agent, self._adapter = agent, adapter

    def initial_state(self, count: int) -> State:
        return self._agent.initial_state(count)

    def suggest(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, Array, State]:
        action, state = self._agent.act(observation, state, random)
        mean = self._adapter.normalise(action)
        return mean, np.zeros_like(mean), state


class WithPrior:
    """An adapter whose vectors end in a prior's suggestion.

    The model predicts that part like any other, so imagined steps never run the prior.
    """

    def __init__(self, adapter: Adapter, prior: Prior) -> None:
        self._adapter, self._prior = adapter, prior
        inner = adapter.problem
        size, mirror = inner.state_size + 2 * inner.action_size, inner.mirror
        if mirror:  # the mean turns with the action, and the spread stays
            mirror = mirror.extended(torch.cat([mirror.action_signs, mirror.action_signs.abs()]))
        self.problem = replace(inner, state_size=size, mirror=mirror)

    def initial_state(self, count: int) -> State:
        return self._prior.initial_state(count) | self._adapter.initial_state(count)

    def perceive(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        vectors, state = self._adapter.perceive(observation, state, random)
        mean, std, state = self._prior.suggest(observation, state, random)
        return np.concatenate([vectors, mean, std], 1, dtype=np.float32), state

    def actuate(
        self, action: Array, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        return self._adapter.actuate(action, observation, state, random)

    def normalise(self, env_action: Array) -> Array:
        return self._adapter.normalise(env_action)
