"""Name generated houses and place their files, in the layout of Habitat's `data` folder."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

TRAIN_SIZE = 256, 500  # houses, and episodes in each
EVALUATION_SIZE = 50, 20


@dataclass(frozen=True)
class HouseSplit:
    """A house follows from the seed, its split's name and its number, so splits share none."""

    root: Path
    name: str
    houses: int
    episodes_each: int
    seed: int = 0

    @classmethod
    def standard(
        cls,
        root: Path,
        name: str,
        houses: int | None = None,
        episodes_each: int | None = None,
        seed: int = 0,
    ) -> HouseSplit:
        usual = TRAIN_SIZE if name == "train" else EVALUATION_SIZE
        return cls(root, name, houses or usual[0], episodes_each or usual[1], seed)

    @property
    def scenes(self) -> Path:
        return self.root / "scene_datasets"

    @property
    def episode_file(self) -> Path:
        return self.root / "datasets/pointnav/houses/v1" / self.name / f"{self.name}.json.gz"

    def house_name(self, index: int) -> str:
        return f"{self.name}_{index:04d}"

    def scene_id(self, index: int) -> str:
        return f"houses/{self.house_name(index)}.glb"

    def shard(self, index: int) -> Path:
        return self.episode_file.parent / "content" / f"{self.house_name(index)}.json.gz"

    def random(self, index: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(self.name.encode()), index])
