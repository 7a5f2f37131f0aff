"""Habitat's PointNav episode files, single or sharded by scene."""

import gzip
import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from habitat_ext.errors import DataError
from habitat_ext.json_file import read_json, read_start
from habitat_ext.storage import write_atomically

SCENE_PREFIX = "data/scene_datasets/"
RECENT_EPISODES = 1_000_000  # parsed episodes kept in memory, about 60 MB
_SHARDS = "{data_path}/content/{scene}.json.gz"
_SCENE_ID = re.compile(rb'"scene_id"\s*:\s*("(?:[^"\\]|\\.)*")')


class Episode(NamedTuple):
    scene: str
    episode_id: str
    mesh: Path
    start: NDArray[np.float32]
    heading: float  # radians to the left of -z
    goal: NDArray[np.float32]


@dataclass(frozen=True)
class SceneEpisodes:
    """One scene's episodes, as columns."""

    scene: str
    mesh: Path
    ids: NDArray[np.str_]
    starts: NDArray[np.float32]
    headings: NDArray[Any]
    goals: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: int) -> Episode:
        heading = float(self.headings[index])
        return Episode(
            self.scene,
            str(self.ids[index]),
            self.mesh,
            self.starts[index],
            heading,
            self.goals[index],
        )


class EpisodeSet:
    """Episodes by scene, each scene's read when it is first needed."""

    def __init__(self, loaders: dict[str, Callable[[], SceneEpisodes]]) -> None:
        self.scenes = sorted(loaders)
        self._loaders = loaders
        self._recent: LRUCache[str, SceneEpisodes] = LRUCache(
            RECENT_EPISODES, lambda episodes: min(len(episodes), RECENT_EPISODES)
        )

    def of_scene(self, scene: str) -> SceneEpisodes:
        if scene not in self._recent:
            (scene,) = select_scenes(self.scenes, [scene])
            self._recent[scene] = self._loaders[scene]()
        return self._recent[scene]

    def find(self, scene: str, episode_id: str | int) -> Episode:
        episodes = self.of_scene(scene)
        matches = np.flatnonzero(episodes.ids == str(episode_id))
        if not len(matches):
            raise DataError(f"The scene {scene} has no episode {episode_id!r}.")
        return episodes[matches[0]]


def select_scenes(available: Iterable[str], wanted: Sequence[str] | None) -> list[str]:
    names = sorted(available)
    if unknown := sorted(set(wanted or ()) - set(names)):
        known = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
        raise DataError(f"There are no episodes in {', '.join(unknown)}. The scenes are: {known}.")
    return sorted(set(wanted)) if wanted else names


def scene_name(file: str) -> str:
    return Path(file.removesuffix(".gz")).stem.removesuffix(".basis")


def read_episode_set(path: Path, scenes: Path, only_scenes: Sequence[str] | None) -> EpisodeSet:
    """Check that every scene's mesh exists, and read no shard further than its first episode."""
    document = read_json(path)
    meshes: dict[str, Path] = {}
    loaders: dict[str, Callable[[], SceneEpisodes]] = {}
    for scene, episodes in _parse(document, path, scenes).items():
        meshes[scene], loaders[scene] = episodes.mesh, partial(_same, episodes)
    for scene, shard in _shards(document, path).items():
        if scene in loaders:
            raise DataError(f"The scene {scene} has episodes in both {path} and {shard}.")
        loaders[scene] = partial(read_shard, shard, scenes)
        if not only_scenes or scene in only_scenes:
            first = _SCENE_ID.search(read_start(shard, 1 << 16))
            meshes[scene] = (
                _mesh_path(json.loads(first[1]), scenes) if first else loaders[scene]().mesh
            )
    if not loaders:
        raise DataError(f"{path} has no episodes, and there are no shards in content/ beside it.")

    chosen = select_scenes(loaders, only_scenes)
    if missing := [str(meshes[scene]) for scene in chosen if not meshes[scene].is_file()]:
        raise DataError(
            f"The episodes in {path} need scene files that are missing:\n  "
            + "\n  ".join(missing)
            + "\nGive the folder that holds them (scenes), or name the others (only_scenes)."
        )
    return EpisodeSet({scene: loaders[scene] for scene in chosen})


def read_shard(path: Path, scenes: Path) -> SceneEpisodes:
    found = list(_parse(read_json(path), path, scenes).values())
    if len(found) != 1:
        raise DataError(f"The shard {path} must hold episodes of one scene, and has {len(found)}.")
    return found[0]


def _same(episodes: SceneEpisodes) -> SceneEpisodes:
    return episodes


def _mesh_path(scene_id: str, scenes: Path) -> Path:
    return scenes / scene_id.removeprefix(SCENE_PREFIX)


def _shards(document: dict[str, Any], path: Path) -> dict[str, Path]:
    pattern = str(document.get("content_scenes_path") or _SHARDS)
    folder = Path(pattern.replace("{data_path}", str(path.parent))).parent
    files = sorted([*folder.glob("*.json"), *folder.glob("*.json.gz")])
    return {scene_name(file.name): file for file in files if not file.name.startswith(".")}


def _parse(document: dict[str, Any], path: Path, scenes: Path) -> dict[str, SceneEpisodes]:
    if not isinstance(document.get("episodes"), list):
        raise DataError(f"{path} is not an episode file: it has no list named 'episodes'.")
    rows: dict[str, list[tuple[str, list[float]]]] = defaultdict(list)
    for index, episode in enumerate(document["episodes"]):
        try:
            parts = (
                episode["start_position"],
                episode["start_rotation"],
                episode["goals"][0]["position"],
            )
            numbers = [*parts[0], *parts[1], *parts[2]]
            if tuple(map(len, parts)) != (3, 4, 3) or not math.hypot(*numbers) < 1e6:
                raise ValueError
            rows[episode["scene_id"].removeprefix(SCENE_PREFIX)].append(
                (str(episode["episode_id"]), numbers)
            )
        except AttributeError, LookupError, TypeError, ValueError:
            raise DataError(
                f"Entry {index} of {path} is not a PointNav episode. It needs episode_id, "
                "scene_id, and finite start_position (3), start_rotation (4) and "
                "goals[0].position (3)."
            ) from None

    found: dict[str, SceneEpisodes] = {}
    for scene_id, entries in rows.items():
        if (scene := scene_name(scene_id)) in found:
            raise DataError(
                f"{path} has two scenes named {scene}: {found[scene].mesh}, {scene_id}."
            )
        ids, columns = map(np.array, zip(*entries, strict=True))
        x, y, z, w = columns[:, 3:7].T
        headings = np.arctan2(2 * (w * y + x * z), w * w + z * z - x * x - y * y)
        starts, goals = columns[:, :3].astype(np.float32), columns[:, 7:].astype(np.float32)
        found[scene] = SceneEpisodes(
            scene, _mesh_path(scene_id, scenes), ids, starts, headings, goals
        )
    return found


def episode_entry(
    episode_id: int, scene_id: str, start: Any, heading: float, goal: Any, geodesic: float
) -> dict[str, Any]:
    return {
        "episode_id": str(episode_id),
        "scene_id": scene_id,
        "start_position": start.tolist(),
        "start_rotation": [0.0, math.sin(heading / 2), 0.0, math.cos(heading / 2)],
        "info": {"geodesic_distance": float(geodesic)},
        "goals": [{"position": goal.tolist(), "radius": 0.2}],
    }


def write_episodes(path: Path, entries: list[dict[str, Any]]) -> None:
    content = json.dumps({"episodes": entries}).encode()
    write_atomically(path, gzip.compress(content, compresslevel=3, mtime=0))
