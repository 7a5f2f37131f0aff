"""PointNav as a single gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from habitat_ext.navigation import Observation
from habitat_ext.vector_env import Info, PointNavVectorEnv


class PointNavEnv(gymnasium.Env[Observation, Any]):
    """Takes the arguments and reset options of `PointNavVectorEnv`."""

    def __init__(self, **arguments: Any) -> None:
        self.batch = PointNavVectorEnv(1, **arguments)
        self.task = self.batch.task
        self.observation_space = self.batch.single_observation_space
        self.action_space = self.batch.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        observation, info = self.batch.reset(seed=seed, options=options)
        return _first(observation), _first(info)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        observation, rewards, stopped, timed_out, info = self.batch.step_without_reset(
            np.array([action])
        )
        return (
            _first(observation),
            float(rewards[0]),
            bool(stopped[0]),
            bool(timed_out[0]),
            _first(info),
        )

    def close(self) -> None:
        self.batch.close()


def _first(batch: dict[str, Any]) -> dict[str, Any]:
    return {name: values[0] for name, values in batch.items()}
