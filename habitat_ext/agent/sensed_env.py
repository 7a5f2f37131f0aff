"""PointNav behind an agent's senses, so that every loop and every agent has them alike."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper
from gymnasium.vector.utils import batch_space, create_empty_array

from habitat_ext.agent.senses import Senses
from habitat_ext.vector_env import Info, PointNavVectorEnv
from ipk.agent import Array, Observation, State, cleared, take


class SensedEnv(VectorWrapper):
    env: PointNavVectorEnv

    def __init__(self, env: PointNavVectorEnv, senses: Senses) -> None:
        super().__init__(env)
        self.single_observation_space = senses.seen.observation_space()
        self.observation_space = batch_space(self.single_observation_space, env.num_envs)
        self._senses = senses
        self._state = senses.initial_state(env.num_envs)
        self._seen: Any = create_empty_array(self.single_observation_space, env.num_envs)
        self._is_watched = np.ones(env.num_envs, bool)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        rows, navigation = self.env.restart(seed, options or {}), self.env.navigation
        self._is_watched[:] = True
        self._begin(navigation.observe(np.flatnonzero(rows)), rows)
        return self._seen, navigation.metrics()

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, Info]:
        observation, rewards, stopped, timed_out, info = self.env.step(actions)
        over = stopped | timed_out
        self._update(observation, self._is_watched & ~over, actions)
        for row in np.flatnonzero(over):
            last = take(self._seen, [row])
            if self._is_watched[row]:
                raw = {name: values[None] for name, values in info["final_obs"][row].items()}
                last, _ = self._senses.perceive(raw, take(self._state, [row]), actions[[row]])
            info["final_obs"][row] = take(last, 0)
        self._begin(observation, over)
        return self._seen, rewards, stopped, timed_out, info

    def _begin(self, observation: Observation, rows: Array) -> None:
        self._state = cleared(self._state, rows)
        self._update(observation, rows, None)

    def _update(self, observation: Observation, rows: Array, actions: Array | None) -> None:
        if not rows.any():
            return
        chosen = slice(None) if rows.all() else rows  # a slice copies no images
        done = None if actions is None else actions[chosen]
        news = self._senses.perceive(take(observation, chosen), take(self._state, chosen), done)
        self._seen, self._state = map(
            _merged, (self._seen, self._state), news, (rows, rows), strict=True
        )

    def observe_only(self, agents: Array) -> None:
        self.env.observe_only(agents)
        self._is_watched = np.isin(np.arange(self.num_envs), agents)

    def state_dict(self) -> dict[str, Any]:
        return {"env": self.env.state_dict(), "senses": self._state}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.env.load_state_dict(state["env"])
        self._state = state["senses"]


def _merged(everyone: State, some: State, rows: Array) -> State:
    merged = {name: values.copy() for name, values in everyone.items()}
    for name, values in merged.items():
        values[rows] = some[name]
    return merged
