"""What stands between a task and a learner that knows only vectors and actions in [-1, 1]."""

from typing import Any, Protocol

import numpy as np
import torch
from gymnasium import spaces

from ipk.agent import Array, Observation, State
from ipk.errors import UsageError
from ipk.policies import GaussianPolicy
from ipk.problem import Problem
from ipk.randomness import Streams


class Adapter(Protocol):
    problem: Problem

    def initial_state(self, count: int) -> State: ...

    def perceive(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        """The learner's float32 vectors."""

    def actuate(
        self, action: Array, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        """The environment's actions for the learner's."""

    def normalise(self, env_action: Array) -> Array:
        """The learner's actions that stand for the environment's."""


class BoxAdapter:
    """For any task with bounded continuous actions: flatten observations, and scale actions."""

    def __init__(
        self, observation_space: spaces.Space[Any], action_space: spaces.Space[Any]
    ) -> None:
        if not isinstance(action_space, spaces.Box) or not action_space.is_bounded():
            raise UsageError(f"This learner needs bounded continuous actions, not {action_space}.")
        parts = (
            observation_space.spaces
            if isinstance(observation_space, spaces.Dict)
            else {"": observation_space}
        )
        if not all(isinstance(part, spaces.Box) for part in parts.values()):
            raise UsageError(
                f"This learner needs a Box or a Dict of them to observe, not {observation_space}."
            )
        self._space = action_space
        self._centre, self._reach = (
            (action_space.high + action_space.low) / 2,
            (action_space.high - action_space.low) / 2,
        )
        self.problem = Problem(spaces.flatdim(observation_space), spaces.flatdim(action_space))

    def initial_state(self, count: int) -> State:
        return {}

    def perceive(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        parts = (
            [observation[name] for name in sorted(observation)]
            if isinstance(observation, dict)
            else [observation]
        )
        return np.concatenate(
            [part.reshape(len(part), -1) for part in parts], 1, dtype=np.float32
        ), state

    def actuate(
        self, action: Array, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        return (self._centre + self._reach * action.reshape(-1, *self._space.shape)).astype(
            self._space.dtype
        ), state

    def normalise(self, env_action: Array) -> Array:
        offset = np.reshape(env_action, (-1, *self._space.shape)) - self._centre
        return (
            (offset / np.where(self._reach > 0, self._reach, 1))
            .reshape(len(offset), -1)
            .clip(-1, 1)
        )


class AdaptedAgent:
    """A policy over vectors as an agent of the task. It takes its Gaussian's mean."""

    def __init__(self, adapter: Adapter, network: GaussianPolicy) -> None:
        self.adapter, self.network = adapter, network

    def initial_state(self, count: int) -> State:
        return self.adapter.initial_state(count)

    @torch.no_grad()
    def act(self, observation: Observation, state: State, random: Streams) -> tuple[Array, State]:
        vectors, state = self.adapter.perceive(observation, state, random)
        action = self.network(
            torch.as_tensor(vectors, device=self.network.budget.device)
        ).mean.tanh()
        return self.adapter.actuate(action.cpu().numpy(), observation, state, random)
