"""Turn the `episodes` argument into an episode set: a user's file, or generated houses."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from habitat_ext.episodes import (
    EpisodeSet,
    SceneEpisodes,
    read_episode_set,
    read_shard,
    select_scenes,
)
from habitat_ext.errors import DataError
from habitat_ext.generate.splits import HouseSplit
from habitat_ext.storage import cache_folder, source_digest

HOUSES = "houses:"


def open_episodes(
    episodes: str | Path | None, scenes: Path, only_scenes: Sequence[str] | None
) -> EpisodeSet:
    name = str(episodes or f"{HOUSES}train")
    if not name.startswith(HOUSES):
        return read_episode_set(Path(name), scenes, only_scenes)
    match = re.fullmatch(HOUSES + r"([a-z0-9_]+)(?::([1-9]\d{0,4}))?", name)
    if not match:
        raise DataError(f"Name generated houses like houses:val or houses:train:64, not {name!r}.")
    root = cache_folder("houses", source_digest("generate", "navmesh"))
    split = HouseSplit.standard(root, match[1], int(match[2]) if match[2] else None)
    houses = {split.house_name(index): index for index in range(split.houses)}
    chosen = select_scenes(houses, only_scenes)
    return EpisodeSet({house: partial(_house_episodes, split, houses[house]) for house in chosen})


def _house_episodes(split: HouseSplit, index: int) -> SceneEpisodes:
    if not split.shard(index).is_file():
        from habitat_ext.generate.dataset import write_house

        write_house(split, index)
    return read_shard(split.shard(index), split.scenes)
