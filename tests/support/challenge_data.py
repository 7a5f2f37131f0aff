"""One generated house, laid out and spelt as the challenge's `val_mini` is."""

import gzip
import json
import shutil
from pathlib import Path

from tests.support.parity import RECORDINGS

SPLIT = Path("habitat-challenge-data/pointgoal_gibson_v2/val_mini")
SCENES = Path("habitat-challenge-data/data/scene_datasets")


def write_challenge_data(count=2):
    for folder in SPLIT / "content", SCENES / "gibson":
        folder.mkdir(parents=True)
    for name in "house.glb", "house.navmesh":
        shutil.copy(RECORDINGS / name, SCENES / "gibson")
    made = json.loads(gzip.decompress((RECORDINGS / "episodes.json.gz").read_bytes()))["episodes"]
    theirs = {"scene_id": "gibson/house.glb", "start_room": None, "shortest_paths": None}
    files = {"val_mini": [], "content/house": [episode | theirs for episode in made[:count]]}
    for name, episodes in files.items():
        content = json.dumps({"episodes": episodes}).encode()
        (SPLIT / f"{name}.json.gz").write_bytes(gzip.compress(content))
    return "--episodes", SPLIT / "val_mini.json.gz", "--scenes", SCENES
