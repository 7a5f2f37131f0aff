"""What stands between a task and a learner that knows only vectors and actions in [-1, 1]."""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector.utils import create_empty_array
from torch import Tensor

from ipk.agent import Array, Observation, State
from ipk.errors import UsageError
from ipk.policies import Policy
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


def flattened(seen: dict[str, Tensor]) -> Tensor:
    return torch.cat([seen[name].reshape(len(seen[name]), -1) for name in sorted(seen)], 1)


def as_tensors(observation: Observation) -> dict[str, Tensor]:
    parts = observation if isinstance(observation, dict) else {"observation": observation}
    return {name: torch.as_tensor(part, dtype=torch.float32) for name, part in parts.items()}


class SpaceAdapter:
    """For any task: it makes vectors of observations by `features`, and scales actions.

    Discrete actions stand evenly from -1 to 1. `hints` are further fields of the `Problem`.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        features: Callable[[dict[str, Tensor]], Tensor] = flattened,
        **hints: Any,
    ) -> None:
        is_dict = isinstance(observation_space, spaces.Dict)
        parts = observation_space.values() if is_dict else [observation_space]  # type: ignore[attr-defined]
        if not all(isinstance(part, spaces.Box) for part in parts):
            raise UsageError(
                f"This learner needs a Box or a Dict of them to observe, not {observation_space}."
            )
        self._shape, self._dtype, self.features = (
            action_space.shape or (),
            action_space.dtype,
            features,
        )
        choices = None
        if isinstance(action_space, spaces.Discrete):
            low, high = action_space.start + np.array([0, action_space.n - 1])
            choices = torch.linspace(-1, 1, int(action_space.n))[:, None]
        elif isinstance(action_space, spaces.Box) and action_space.is_bounded():
            low, high = action_space.low, action_space.high
        else:
            raise UsageError(
                f"Actions must be discrete, or continuous and bounded: {action_space}."
            )
        self.centre, self.reach = (high + low) / 2, (high - low) / 2
        size = features(as_tensors(create_empty_array(observation_space))).shape[1]
        if features is flattened and len(observation_space.shape or ()) == 2:
            hints["table"] = observation_space.shape
        self.problem = Problem(size, math.prod(self._shape), choices=choices, **hints)

    def initial_state(self, count: int) -> State:
        return {}

    @torch.inference_mode()
    def perceive(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        return self.features(as_tensors(observation)).numpy(), state

    def actuate(
        self, action: Array, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        return self.scaled(torch.as_tensor(action)).numpy().astype(self._dtype), state

    def scaled(self, action: Tensor) -> Tensor:
        """In the task's units."""
        centre, reach = (torch.tensor(part).to(action) for part in (self.centre, self.reach))
        scaled = centre + reach * action.reshape(-1, *self._shape)
        return scaled if self.problem.choices is None else scaled.round().long()

    def normalise(self, env_action: Array) -> Array:
        offset = np.reshape(env_action, (-1, *self._shape)) - self.centre
        scaled = offset / np.where(self.reach > 0, self.reach, 1)
        return scaled.reshape(len(offset), -1).clip(-1, 1)


class AdaptedAgent:
    """A policy over vectors as an agent of the task."""

    def __init__(self, adapter: Adapter, network: Policy) -> None:
        self.adapter, self.network = adapter, network

    def initial_state(self, count: int) -> State:
        return self.adapter.initial_state(count)

    @torch.no_grad()
    def act(self, observation: Observation, state: State, random: Streams) -> tuple[Array, State]:
        vectors, state = self.adapter.perceive(observation, state, random)
        action = self.network.decide(torch.as_tensor(vectors, device=self.network.device))
        return self.adapter.actuate(action.cpu().numpy(), observation, state, random)


class RuleAgent:
    """A rule without memory, from observations as tensors to actions in [-1, 1], as an agent."""

    def __init__(self, rule: Callable[[dict[str, Tensor]], Tensor], adapter: Adapter) -> None:
        self.rule, self._adapter = rule, adapter

    def initial_state(self, count: int) -> State:
        return {}

    @torch.inference_mode()
    def act(self, observation: Observation, state: State, random: Streams) -> tuple[Array, State]:
        action = self.rule(as_tensors(observation)).numpy()
        return self._adapter.actuate(action, observation, state, random)
