"""The two driving tasks, as the commands see them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, cast

from driving.left_turn import features as turn_features
from driving.left_turn import film as turn_film
from driving.left_turn.env import LeftTurnEnv, make_vector_env
from driving.tracking import features as tracking_features
from driving.tracking import film as tracking_film
from driving.tracking.env import TrackingVectorEnv
from driving.tracking.mpc import TrackingMPC
from driving.tracking.paths import SPACING
from driving.tracking.task import OBSTACLES
from habitat_ext.datasets import HOUSES
from ipk.adapter import Adapter, RuleAgent, SpaceAdapter
from ipk.agent import Agent, Array
from ipk.errors import UsageError
from ipk.interaction import Interaction
from ipk.randomness import key_of
from ipk_lab.config import Config
from ipk_lab.domain import Env, Row, Trials

USUAL_TRIALS = 1000


class _DrivingDomain:
    rates: Sequence[str] = ("collided",)

    def __init__(self, config: Config, task: Any) -> None:
        self._config, self._task = config, task
        self._scenarios = config.episodes.removeprefix(HOUSES)  # so the usual names serve

    def trials(self, env: Env, count: int | None, seed: int, part: int = 0) -> Trials:
        """A scenario follows from its set's name and its number."""
        count = count or USUAL_TRIALS
        numbers = range(part * count, (part + 1) * count)
        seeds = [key_of(self._scenarios, number) for number in numbers]
        return Trials([{"episode": number} for number in numbers], seeds)

    def describe(self, rows: list[Row]) -> tuple[Row, dict[str, list[Row]]]:
        protocol = {"env": self._config.env, "episodes": self._scenarios, **asdict(self._task)}
        return {"protocol": protocol}, {}

    def _adapter(self, features: Any, **hints: Any) -> Adapter:
        seen, actions = self._task.observation_space(), self._task.action_space()
        return SpaceAdapter(seen, actions, features, score="success", **hints)

    def _verdict(self, result: Row) -> str:
        return next((name for name in ("success", "collision") if result[name]), "failure")


class LeftTurnDomain(_DrivingDomain):
    scores: Sequence[str] = (
        "success",
        "collision",
        "timeout",
        "time_to_cross",
        "jerk",
        "forced_braking",
        "violations",
    )
    headline: Sequence[str] = (*scores, "return")

    def __init__(self, config: Config) -> None:
        super().__init__(config, config.left_turn)

    def make_env(
        self, count: int, share: tuple[int, int] = (0, 1), for_evaluation: bool = False
    ) -> Env:
        return make_vector_env(1 if for_evaluation else count, **asdict(self._task))

    def adapter(self, env: Env, design: Config) -> Adapter:
        bins, names = turn_features.BINS, ("acceleration",)
        return self._adapter(turn_features.features, bins=bins, action_names=names)

    def named_agent(self, name: str, env: Env) -> Agent:
        if name == "oracle":
            raise UsageError("The left turn has the agents rule and mpc, and no oracle.")
        controllers = self._config.controllers
        rule = controllers.gap_rule if name == "rule" else controllers.turn_mpc
        adapter = self.adapter(env, self._config)
        return RuleAgent(lambda seen: self._task.at_most(rule(seen)), adapter)

    def snapshot(self, interaction: Interaction, row: int) -> Any:
        """The map, and the drive's moments, which go on growing."""
        env: LeftTurnEnv = cast(Any, interaction.env).envs[row]
        return env.road_map(env.scenario.net, tuple(env.drive.traffic.route))[0], env.film()

    def film(self, snapshots: list[Any], result: Row) -> list[Array]:
        net, moments = snapshots[-1]
        return turn_film.film_drive(net, moments, self._verdict(result))

    def path_picture(self, snapshots: list[Any]) -> Array:
        return turn_film.path_picture(*snapshots[-1])


class TrackingDomain(_DrivingDomain):
    scores: Sequence[str] = (
        "success",
        "collision",
        "steady_error",
        "tracking_error",
        "speed_error",
        "least_clearance",
        "time",
        "roughness",
    )
    headline: Sequence[str] = (*scores, "return")

    def __init__(self, config: Config) -> None:
        super().__init__(config, config.tracking)

    def make_env(
        self, count: int, share: tuple[int, int] = (0, 1), for_evaluation: bool = False
    ) -> Env:
        return TrackingVectorEnv(count, **asdict(self._task))

    def adapter(self, env: Env, design: Config) -> Adapter:
        mirror, names = tracking_features.mirror(OBSTACLES), ("acceleration", "turn acceleration")
        return self._adapter(
            tracking_features.features,
            mirror=mirror,
            afterstate=tracking_features.afterstate,
            action_names=names,
        )

    def named_agent(self, name: str, env: Env) -> Agent:
        if name == "oracle":
            raise UsageError("Tracking has the agents rule and mpc, and no oracle.")
        controllers = self._config.controllers
        if name == "mpc":
            return TrackingMPC(controllers.tracking_mpc)
        return RuleAgent(controllers.pursuit, self.adapter(env, self._config))

    def snapshot(self, interaction: Interaction, row: int) -> Any:
        world = cast(TrackingVectorEnv, interaction.env).world
        path = world.paths.tables[row, : round(world.paths.lengths[row] / SPACING) + 1, :2]
        return tracking_film.Snapshot(path.copy(), world.episodes[row].copy())

    def film(self, snapshots: list[Any], result: Row) -> list[Array]:
        return tracking_film.film_tracking(snapshots, self._verdict(result))

    def path_picture(self, snapshots: list[Any]) -> Array:
        return tracking_film.path_picture(snapshots)
