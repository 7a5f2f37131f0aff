"""PointNav as a gymnasium vector environment with same-step auto-reset."""

import logging
from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from habitat_ext.datasets import open_episodes
from habitat_ext.episodes import Episode
from habitat_ext.errors import DataError, SimulatorError
from habitat_ext.navigation import PROGRESS, Navigation, Observation
from habitat_ext.protocols import Protocol, protocol_settings
from habitat_ext.simulator import Backend, make_simulator
from habitat_ext.task import Task

MAX_UNUSABLE_IN_A_ROW = 200
MAX_UNUSABLE_NAMED = 5
Info = dict[str, Any]

logger = logging.getLogger(__name__)


def _on_host(values: Any) -> NDArray[Any]:
    return values if isinstance(values, np.ndarray) else values.cpu().numpy()


class PointNavVectorEnv(VectorEnv[Observation, NDArray[Any], NDArray[Any]]):
    """Each environment draws random episodes from one scene, then moves on to another.

    Where the simulator should hold fewer scenes than there are environments, groups move together.

    `reset` takes the options `scene` and `episode_id`, or `episodes` (an `Episode` for each
    environment), and `reset_mask`.

    Args:
        episodes: An episode file, or generated houses as `houses:SPLIT[:COUNT]`.
        scenes: The folder that the episodes' scene ids start from.
        only_scenes: Use these scenes alone; the others need not exist.
        scene_steps: Steps after which an environment's next episode is in a new scene.
        share: This process's rank and the number of processes that divide the scenes.
        gpu: The GPU to render on; -1 takes the default, which for habitat-sim may be software.
        tensors: With the backend cuda: whether images stay on the GPU, as torch tensors.
        protocol: Fields of `Task` by name: standard, challenge2020 or challenge2021.
        redwood_table: The depth noise's distortion table. By default habitat-sim's, if installed.
        task: Fields of `Task`, over the protocol's.
    """

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        episodes: str | Path | None = None,
        scenes: str | Path = "data/scene_datasets",
        only_scenes: Sequence[str] | None = None,
        backend: Backend = "builtin",
        scene_steps: float = 2000,
        share: tuple[int, int] = (0, 1),
        gpu: int = -1,
        protocol: Protocol = "standard",
        redwood_table: str | Path | None = None,
        tensors: bool = False,
        **task: Any,
    ) -> None:
        known = [field.name for field in fields(Task)]
        if unknown := sorted(set(task) - set(known)):
            raise DataError(f"PointNav has no option {unknown[0]!r}. It has: {', '.join(known)}.")
        self.task = Task(**protocol_settings(protocol) | task)
        self.num_envs = num_envs
        self.single_observation_space = self.task.observation_space()
        self.single_action_space = self.task.action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.episode_set = open_episodes(episodes, Path(scenes), only_scenes)
        self.navigation = Navigation(
            self.task, make_simulator(backend, self.task, num_envs, gpu, redwood_table), num_envs
        )
        if tensors:
            if backend != "cuda" or self.task.rgb_noise or self.task.depth_noise:
                raise DataError("tensors needs the backend cuda, and sensors without noise.")
            from habitat_ext.gpu.painter import blank

            self.navigation.blank_images = partial(blank, gpu)
        self.unusable: set[tuple[str, str]] = set()
        rank, ranks = share
        names = self.episode_set.scenes
        self._scenes = names[rank % len(names) :: ranks]
        self._scene_steps = scene_steps
        self._groups = self.navigation.simulator.scenes_at_once
        self._scene_of = [""] * self._groups
        self._steps_in_scene = np.zeros(self._groups, np.int64)
        self._is_noisy = any((self.task.motion_noise, self.task.rgb_noise, self.task.depth_noise))

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        self.restart(seed, options or {})
        return self.navigation.observe(self.navigation.observed), self.navigation.metrics()

    def restart(self, seed: int | list[int] | None, options: dict[str, Any]) -> NDArray[np.bool_]:
        """A reset that draws nothing. Returns its mask."""
        if unknown := set(options) - {"scene", "episode_id", "episodes", "reset_mask"}:
            raise DataError(f"PointNav's reset has no option {unknown.pop()!r}.")
        mask = options.get("reset_mask", np.ones(self.num_envs, bool))
        self.navigation.observed = np.arange(self.num_envs)
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
            self._scene_of = [""] * self._groups
        for agent in np.flatnonzero(mask).tolist():
            if "episodes" in options:
                own = np.random.default_rng(seed[agent]) if isinstance(seed, list) else None
                self._begin(agent, options["episodes"][agent], own)
            elif "episode_id" in options:
                self._begin(
                    agent, self.episode_set.find(self._named_scene(options), options["episode_id"])
                )
            else:
                self._begin_any(agent, options.get("scene"))
        return mask

    def step(
        self, actions: NDArray[Any]
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        observation, rewards, stopped, timed_out, info = self.step_without_reset(actions)
        over = stopped | timed_out
        if over.any():
            agents = np.flatnonzero(over)
            final = np.full(self.num_envs, None)
            # Copies, since the next episodes' first images are drawn in their place.
            last = {name: _on_host(each[agents]) for name, each in observation.items()}
            for row, agent in enumerate(agents.tolist()):
                final[agent] = {name: each[row] for name, each in last.items()}
                self._begin_any(agent)
            observation = self.navigation.observe(agents, observation)
            ended = {
                "final_obs": final,
                "_final_obs": over,
                "final_info": info,
                "_final_info": over,
            }
            info = self.navigation.metrics() | ended
        return observation, rewards, stopped, timed_out, info

    def step_without_reset(
        self, actions: NDArray[Any]
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        actions = np.asarray(actions)
        if actions.shape != self.action_space.shape:
            raise DataError(
                f"Actions must have the shape {self.action_space.shape}, not {actions.shape}."
            )
        if len(self.navigation.episodes) < self.num_envs:
            raise DataError("Call reset before step.")
        try:
            outcome = self.navigation.advance(actions)
            observation = self.navigation.observe(self.navigation.observed)
        except SimulatorError as error:
            there = [each for each in self.navigation.episodes.values() if each.mesh == error.mesh]
            playing = ", ".join(episode.episode_id for episode in there)
            raise SimulatorError(f"{error}\nEpisodes in play there: {playing}.") from None
        self._steps_in_scene += 1
        return observation, *outcome, self.navigation.metrics()

    def observe_only(self, agents: NDArray[Any]) -> None:
        """Until the next reset, the others' images are left undrawn."""
        self.navigation.observed = agents

    def is_usable(self, episode: Episode, agent: int = 0) -> bool:
        """Start the episode to find out, and name it in the log the first time that it is not."""
        usable = self.navigation.begin(agent, episode, self._noise_key())
        if not usable and episode[:2] not in self.unusable:
            self.unusable.add(episode[:2])
            if len(self.unusable) <= MAX_UNUSABLE_NAMED:
                logger.warning(
                    "Skipping episode %s of %s: no path leads to its goal.%s",
                    episode.episode_id,
                    episode.scene,
                    " Further ones go unnamed." * (len(self.unusable) == MAX_UNUSABLE_NAMED),
                )
        return usable

    def _named_scene(self, options: dict[str, Any]) -> str:
        if "scene" not in options and len(self.episode_set.scenes) > 1:
            raise DataError("Episode ids repeat across scenes: give the option 'scene' as well.")
        return str(options.get("scene", self.episode_set.scenes[0]))

    def _noise_key(self, random: np.random.Generator | None = None) -> int:
        return int((random or self.np_random).integers(2**40)) if self._is_noisy else 0

    def _begin(
        self, agent: int, episode: Episode, random: np.random.Generator | None = None
    ) -> None:
        self._scene_of[agent % self._groups] = episode.scene
        if not self.navigation.begin(agent, episode, self._noise_key(random)):
            raise DataError(
                f"Episode {episode.episode_id} of {episode.scene} cannot be scored: its goal is "
                "unreachable for this agent, or is its start."
            )

    def _begin_any(self, agent: int, scene: str | None = None) -> None:
        group = agent % self._groups
        move_on = not self._scene_of[group] or self._steps_in_scene[group] >= self._scene_steps
        for _ in range(MAX_UNUSABLE_IN_A_ROW):
            if move_on or scene:
                self._scene_of[group] = (
                    scene or self._scenes[self.np_random.integers(len(self._scenes))]
                )
                self._steps_in_scene[group] = 0
            episodes = self.episode_set.of_scene(self._scene_of[group])
            if self.is_usable(episodes[int(self.np_random.integers(len(episodes)))], agent):
                return
            move_on = True
        raise DataError(
            f"The goals of {MAX_UNUSABLE_IN_A_ROW} episodes in a row were unreachable. "
            "Do the episodes belong to these scenes, and to an agent of this size?"
        )

    def state_dict(self) -> dict[str, Any]:
        """All that is needed to go on from here as if nothing had happened."""
        episodes = self.navigation.episodes
        return {
            "random": self.np_random.bit_generator.state,
            "scenes": list(self._scene_of),
            "episodes": [episodes[agent][:2] for agent in range(self.num_envs)],
            "steps_in_scene": self._steps_in_scene.copy(),
            "progress": {
                name: self.navigation.progress[name].copy() for name in PROGRESS.names or ()
            },
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for agent, names in enumerate(state["episodes"]):
            self._begin(agent, self.episode_set.find(*names))
        self.np_random.bit_generator.state = state["random"]
        for group in range(min(self._groups, len(state["scenes"]))):  # cores may have changed
            self._scene_of[group] = state["scenes"][group]
            self._steps_in_scene[group] = state["steps_in_scene"][group]
        for name, values in state["progress"].items():
            self.navigation.progress[name] = values

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "navigation"):  # gymnasium also closes an environment that failed to start
            self.navigation.simulator.close()
