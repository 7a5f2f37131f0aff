"""What the commands need to know about a family of tasks, and its form for any gymnasium task."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import gymnasium
from gymnasium.vector import AutoresetMode, VectorEnv

from ipk.adapter import Adapter, SpaceAdapter
from ipk.agent import Agent, Array
from ipk.errors import UsageError
from ipk.interaction import Interaction
from ipk.randomness import key_of
from ipk_lab.config import LEFT_TURN, POINTNAV, TRACKING, Config

Env = VectorEnv[Any, Any, Any]
Row = dict[str, Any]  # one episode's labels and results


@dataclass(frozen=True)
class Trials:
    """The episodes of an evaluation."""

    labels: list[Row]
    seeds: list[int]
    episodes: list[Any] = field(default_factory=list)  # what the environment is told to play
    skipped: list[Row] = field(default_factory=list)

    def reset_options(self, playing: list[int]) -> dict[str, Any]:
        return {"episodes": [self.episodes[trial] for trial in playing]} if self.episodes else {}


class Domain(Protocol):
    scores: Sequence[str]  # entries of an episode's last info
    rates: Sequence[str]  # entries of every step's info
    headline: Sequence[str]  # what a progress line and a summary show

    def make_env(
        self, count: int, share: tuple[int, int] = (0, 1), for_evaluation: bool = False
    ) -> Env: ...

    def adapter(self, env: Env, design: Config) -> Adapter: ...

    def named_agent(self, name: str, env: Env) -> Agent: ...

    def trials(self, env: Env, count: int | None, seed: int, part: int = 0) -> Trials:
        """Where episodes come from a list, each `part` takes the next `count` of them."""

    def describe(self, rows: list[Row]) -> tuple[Row, dict[str, list[Row]]]:
        """A summary's further facts, and the groups of episodes that it also scores apart."""

    def snapshot(self, interaction: Interaction, row: int) -> Any:
        """What `film` needs of one environment's present step."""

    def film(self, snapshots: list[Any], result: Row) -> list[Array]: ...

    def path_picture(self, snapshots: list[Any]) -> Array:
        """The whole episode, from above."""


def domain_of(config: Config) -> Domain:
    if config.env == POINTNAV:
        from ipk_lab.pointnav import PointNavDomain

        return PointNavDomain(config)
    if config.env in (LEFT_TURN, TRACKING):
        from ipk_lab.driving_domains import LeftTurnDomain, TrackingDomain

        return (LeftTurnDomain if config.env == LEFT_TURN else TrackingDomain)(config)
    return GymDomain(config)


class GymDomain:
    scores: Sequence[str] = ()
    rates: Sequence[str] = ()
    headline: Sequence[str] = ("return",)
    USUAL_TRIALS = 100

    def __init__(self, config: Config) -> None:
        self._id = config.env

    def make_env(
        self, count: int, share: tuple[int, int] = (0, 1), for_evaluation: bool = False
    ) -> Env:
        try:
            return gymnasium.make_vec(
                self._id, count, "sync", {"autoreset_mode": AutoresetMode.SAME_STEP}
            )
        except (gymnasium.error.Error, ImportError) as error:
            raise UsageError(f"Cannot make the environment {self._id}: {error}") from None

    def adapter(self, env: Env, design: Config) -> Adapter:
        return SpaceAdapter(env.single_observation_space, env.single_action_space)

    def named_agent(self, name: str, env: Env) -> Agent:
        raise UsageError(f"The agent {name} does not exist for {self._id}.")

    def trials(self, env: Env, count: int | None, seed: int, part: int = 0) -> Trials:
        numbers = range(count or self.USUAL_TRIALS)
        return Trials(
            [{"episode": number} for number in numbers],
            [key_of(seed, number) for number in numbers],
        )

    def describe(self, rows: list[Row]) -> tuple[Row, dict[str, list[Row]]]:
        return {"protocol": {"env": self._id}}, {}

    def snapshot(self, interaction: Interaction, row: int) -> Any:
        raise UsageError(f"There is no video for {self._id}; leave out --video.")

    def film(self, snapshots: list[Any], result: Row) -> list[Array]:
        return snapshots

    def path_picture(self, snapshots: list[Any]) -> Array:
        return snapshots[-1]
