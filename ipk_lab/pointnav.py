"""PointNav, as the commands see it."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, cast

import numpy as np

from baselines.oracle import Oracle
from baselines.rule import AvoidanceRule
from habitat_ext.agent.navigator import Navigator
from habitat_ext.agent.sensed_env import SensedEnv
from habitat_ext.agent.senses import Senses
from habitat_ext.episodes import Episode
from habitat_ext.errors import DataError
from habitat_ext.film import Snapshot, film_episode, path_picture
from habitat_ext.generate.sampling import SAME_FLOOR
from habitat_ext.vector_env import PointNavVectorEnv
from ipk.adapter import Adapter
from ipk.agent import Agent, Array
from ipk.errors import UsageError
from ipk.interaction import Interaction
from ipk.randomness import key_of
from ipk_lab.config import Config
from ipk_lab.domain import Env, Row, Trials
from ipk_lab.machine import choose_device


def _bare(env: Env) -> PointNavVectorEnv:
    return cast(PointNavVectorEnv, env.unwrapped)


def _names(episode: Episode) -> Row:
    return {"scene": episode.scene, "episode_id": episode.episode_id}


class PointNavDomain:
    scores: Sequence[str] = ("success", "spl", "soft_spl", "distance_to_goal")
    rates: Sequence[str] = ("collided",)
    headline: Sequence[str] = scores

    def __init__(self, config: Config) -> None:
        self._config = config

    def make_env(
        self, count: int, share: tuple[int, int] = (0, 1), for_evaluation: bool = False
    ) -> Env:
        config = self._config
        scene_steps = math.inf if for_evaluation else config.scene_steps
        gpu = choose_device(config.device).index if config.device != "cpu" else -1
        data = config.episodes, config.scenes, config.only_scenes
        senses = Senses(config.task, config.senses)
        on_host = for_evaluation or senses.has_work or config.task.rgb_noise
        tensors = (config.backend, config.learner) == ("cuda", "ddppo") and not on_host
        task = asdict(config.task)
        task.update(redwood_table=config.redwood_table, tensors=tensors)
        env = PointNavVectorEnv(count, *data, config.backend, scene_steps, share, gpu, **task)
        self._distorts_depth = env.navigation.simulator.distorts_depth
        return SensedEnv(env, senses) if senses.has_work else env

    def adapter(self, env: Env, design: Config) -> Adapter:
        return Navigator(self._config.seen_task, design.navigator)

    def named_agent(self, name: str, env: Env) -> Agent:
        if name == "mpc":
            raise UsageError("PointNav has the agents rule and oracle, and no mpc.")
        if name == "oracle":
            return Oracle(_bare(env).navigation)
        return AvoidanceRule(self._config.seen_task)

    def trials(self, env: Env, count: int | None, seed: int, part: int = 0) -> Trials:
        """All episodes, or a few of each scene. Others take the place of those without a path."""
        env = _bare(env)
        ranked: list[tuple[int, Episode]] = []
        for scene in env.episode_set.scenes:
            of_scene = env.episode_set.of_scene(scene)
            first = part * math.ceil((count or 0) / len(env.episode_set.scenes))
            ranked += [
                (index, of_scene[(first + index) % len(of_scene)])
                for index in range(min(len(of_scene), count or len(of_scene)))
            ]
        waiting = [episode for _, episode in sorted(ranked, key=lambda pair: pair[0])]
        usable: list[tuple[Episode, float]] = []
        trials, wanted = Trials([], []), count or len(waiting)
        while waiting and (missing := wanted - len(usable)):
            for episode in sorted(waiting[:missing], key=lambda each: each.scene):
                if env.is_usable(episode):
                    usable.append((episode, float(env.navigation.progress["shortest"][0])))
                else:
                    trials.skipped.append(_names(episode))
            del waiting[:missing]
        if not usable:
            raise DataError(f"None of the {len(ranked)} episodes has a goal that can be reached.")
        for episode, geodesic in sorted(usable, key=lambda pair: pair[0].scene):
            changes_floor = int(abs(episode.goal[1] - episode.start[1]) > SAME_FLOOR)
            trials.labels.append(
                _names(episode) | {"geodesic": geodesic, "changes_floor": changes_floor}
            )
            trials.seeds.append(key_of(seed, episode.scene, episode.episode_id))
            trials.episodes.append(episode)
        return trials

    def describe(self, rows: list[Row]) -> tuple[Row, dict[str, list[Row]]]:
        config = self._config
        facts = {
            "false_stops": float(
                np.mean(
                    [not row["success"] and row["steps"] < config.task.max_steps for row in rows]
                )
            ),
            "protocol": {
                "episodes": config.episodes,
                "backend": config.backend,
                **asdict(config.task),
                "redwood_table": self._distorts_depth,
                "odometry": None if config.task.gps else config.senses.odometry,
            },
        }
        names = "same_floor", "floor_changing"
        return facts, {
            name: [row for row in rows if row["changes_floor"] == flag]
            for flag, name in enumerate(names)
        }

    def snapshot(self, interaction: Interaction, row: int) -> Any:
        navigation = _bare(interaction.env).navigation
        images: dict[str, Array] = {
            name: interaction.observation[name][row].copy() for name in self._config.task.sensors
        }
        return Snapshot(navigation.episodes[row], navigation.progress[row].copy(), images)

    def film(self, snapshots: list[Any], result: Row) -> list[Array]:
        verdict = f"success, SPL {result['spl']:.2f}" if result["success"] else "failure"
        return film_episode(self._config.task, snapshots, verdict)

    def path_picture(self, snapshots: list[Any]) -> Array:
        return path_picture(self._config.task, snapshots)
