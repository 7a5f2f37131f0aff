"""Tracking as gymnasium environments."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from driving.tracking.task import TrackingTask
from driving.tracking.world import EPISODE, World
from ipk.agent import Array, take
from ipk.errors import UsageError
from ipk.randomness import key_of

Observation = dict[str, Array]
Info = dict[str, Any]


class TrackingVectorEnv(VectorEnv[Observation, Array, Array]):
    """Takes the fields of `TrackingTask`. `reset` takes a seed for each, and `reset_mask`."""

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(self, num_envs: int = 1, **settings: Any) -> None:
        self.task, self.num_envs = TrackingTask(**settings), num_envs
        self.single_observation_space = self.task.observation_space()
        self.single_action_space = self.task.action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.world = World(self.task, num_envs)

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        if isinstance(seed, int):
            self.np_random = np.random.default_rng(seed)
        seeds = (
            seed if isinstance(seed, list) else self.np_random.integers(2**63, size=self.num_envs)
        )
        for row in np.flatnonzero(
            (options or {}).get("reset_mask", np.ones(self.num_envs))
        ).tolist():
            self.world.begin(row, seeds[row])
        return self.world.observe(), self.world.metrics()

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, Info]:
        observation, rewards, terminated, truncated, info = self.step_without_reset(actions)
        if (over := terminated | truncated).any():
            final = np.full(self.num_envs, None)
            for row in np.flatnonzero(over).tolist():
                final[row] = take(observation, row)
                self.world.begin(row, key_of(self.world.random.counters[row]))
            ended = {
                "final_obs": final,
                "_final_obs": over,
                "final_info": info,
                "_final_info": over,
            }
            observation, info = self.world.observe(), self.world.metrics() | ended
        return observation, rewards, terminated, truncated, info

    def step_without_reset(self, actions: Array) -> tuple[Observation, Array, Array, Array, Info]:
        actions, world = np.asarray(actions), self.world
        if actions.shape != self.action_space.shape or not np.isfinite(actions).all():
            raise UsageError(f"Actions must be finite, of the shape {self.action_space.shape}.")
        rewards = world.advance(actions.clip(-1, 1))
        return world.observe(), rewards, *world.endings(), world.metrics()

    def _arrays(self) -> dict[str, Array]:
        world = self.world
        arrays = {name: world.episodes[name] for name in EPISODE.names or ()}
        return arrays | vars(world.paths) | {"random": world.random.counters}

    def state_dict(self) -> dict[str, Any]:
        return {name: values.copy() for name, values in self._arrays().items()}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        for name, values in self._arrays().items():
            values[:] = saved[name]


class TrackingEnv(gymnasium.Env[Observation, Array]):
    def __init__(self, **settings: Any) -> None:
        self.batch = TrackingVectorEnv(1, **settings)
        self.observation_space = self.batch.single_observation_space
        self.action_space = self.batch.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        observation, info = self.batch.reset(seed=seed)
        return take(observation, 0), take(info, 0)

    def step(self, action: Array) -> tuple[Observation, float, bool, bool, Info]:
        observation, rewards, terminated, truncated, info = self.batch.step_without_reset(
            np.array([action])
        )
        return (
            take(observation, 0),
            float(rewards[0]),
            bool(terminated[0]),
            bool(truncated[0]),
            take(info, 0),
        )
