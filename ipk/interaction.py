"""An agent's running exchange with a vector environment, and the tallies that a log reports."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from ipk.agent import Array, Metrics, Observation, State, cleared, take
from ipk.errors import UsageError
from ipk.randomness import Streams, key_of


class Outcome(NamedTuple):
    reward: Array
    terminated: Array
    truncated: Array
    last_observations: Any  # by environment, for the episodes that ended
    state: State  # the agent's, before finished episodes were cleared from it
    finished: dict[int, Metrics]  # the episodes that ended, by environment

    def ending(self, rows: Array) -> tuple[Observation, State]:
        """The last observation and state of some of the episodes that ended."""
        last = self.last_observations[rows]
        if isinstance(last[0], dict):
            return {name: np.stack([each[name] for each in last]) for name in last[0]}, take(
                self.state, rows
            )
        return np.stack(last), take(self.state, rows)


class Tally:
    """Sums and counts, which add up over processes, for means since the last report."""

    def __init__(self) -> None:
        self.totals: dict[str, Array] = defaultdict(lambda: np.zeros(2))
        self.seconds: dict[str, float] = defaultdict(float)

    def add(self, metrics: Metrics) -> None:
        for name, value in metrics.items():
            self.totals[name] += value, 1

    @contextmanager
    def timing(self, activity: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[activity] += time.perf_counter() - start

    def report(self, others: Sequence[dict[str, Array]] = ()) -> Metrics:
        """The means, with other processes' totals, and each activity's share of the time."""
        for totals in others:
            for name, total in totals.items():
                self.totals[name] += total
        means = {name: float(total / count) for name, (total, count) in self.totals.items()}
        shares = {
            f"time/{name}": part / sum(self.seconds.values()) for name, part in self.seconds.items()
        }
        self.totals.clear()
        self.seconds.clear()
        return means | shares


class Interaction:
    """`scores` names entries of an episode's last info, and `rates` entries of every step's."""

    def __init__(
        self,
        env: VectorEnv[Any, Any, Any],
        seed: int,
        scores: Sequence[str] = (),
        rates: Sequence[str] = (),
    ) -> None:
        if env.metadata.get("autoreset_mode") != AutoresetMode.SAME_STEP:
            raise UsageError("The vector environment must use AutoresetMode.SAME_STEP.")
        self.env = env
        self.count = env.num_envs
        self.tally = Tally()
        self.random = Streams([key_of(seed, "actions", index) for index in range(self.count)])
        self.state: State = {}
        self.observation: Observation = None
        self._seed, self._scores, self._rates = seed, scores, rates
        self._sums = {name: np.zeros(self.count) for name in ("return", "steps", *rates)}

    def start(self, state: State, steps_done: int = 0) -> None:
        self.observation, _ = self.env.reset(seed=key_of(self._seed, "episodes", steps_done))
        self.state = state
        if steps_done:  # a resumed run must not explore with the same noise again
            self.random = Streams([key_of(int(key), steps_done) for key in self.random.counters])

    def step(self, action: Array, state: State) -> Outcome:
        with self.tally.timing("simulation"):
            self.observation, reward, terminated, truncated, self.info = self.env.step(action)
        over = terminated | truncated
        last = self.info.get("final_info", {})
        self._sums["return"] += reward
        self._sums["steps"] += 1
        for name in self._rates:
            happened = np.where(over, last.get(name, 0), self.info.get(name, 0))
            self._sums[name] += happened
            self.tally.add({f"train/{name}": happened.mean()})
        finished = {}
        for row in np.flatnonzero(over).tolist():
            episode = {name: float(last[name][row]) for name in self._scores}
            for name, sums in self._sums.items():
                episode[name], sums[row] = float(sums[row]), 0
            finished[row] = episode
            self.tally.add(
                {
                    f"train/{name}": value
                    for name, value in episode.items()
                    if name not in self._rates
                }
            )
        self.state = cleared(state, over)
        return Outcome(
            reward, terminated, truncated & ~terminated, self.info.get("final_obs"), state, finished
        )

    def restart(self, rows: Array, seeds: list[int], options: dict[str, Any]) -> None:
        """Begin chosen episodes in some environments, each with a seed of its own."""
        options = {**options, "reset_mask": rows.copy()}
        self.observation, self.info = self.env.reset(seed=seeds, options=options)  # type: ignore[arg-type]
        self.random.counters[rows] = np.array(seeds, np.uint64)[rows]

    def state_dict(self) -> dict[str, Any] | None:
        """None when the environment cannot save itself; its episodes then restart on a resume."""
        if not hasattr(self.env, "state_dict"):
            return None
        return {
            "env": self.env.state_dict(),
            "observation": self.observation,
            "state": self.state,
            "random": self.random.counters,
            "sums": self._sums,
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.env.load_state_dict(saved["env"])  # type: ignore[attr-defined]
        self.observation, self.state, self._sums = (
            saved["observation"],
            saved["state"],
            saved["sums"],
        )
        self.random.counters = saved["random"]
