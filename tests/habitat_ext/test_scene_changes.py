import gc
import os
import weakref

import numpy as np
import pytest

from habitat_ext import builtin, episodes
from habitat_ext.errors import DataError
from habitat_ext.vector_env import PointNavVectorEnv
from tests.support.rooms import room


def write_rooms(folder, count):
    """A shard for each."""
    room().export(folder / "room.ply")
    ends = np.array([0, 0.2, 0]), 0.0, np.array([0, 0.2, 4])
    for number in range(count):
        os.link(folder / "room.ply", folder / f"{number}.ply")
        entry = episodes.episode_entry(0, f"{number}.ply", *ends, 4.0)
        episodes.write_episodes(folder / f"content/{number}.json.gz", [entry])
    episodes.write_episodes(folder / "all.json.gz", [])
    return {"episodes": folder / "all.json.gz", "scenes": folder, "resolution": 16}


def test_scenes_that_were_left_are_let_go(tmp_path, monkeypatch):
    opened, open_model = [], builtin.open_model

    def noting(mesh):
        model = open_model(mesh)
        opened.append(weakref.ref(model[0]))
        return model

    monkeypatch.setattr(builtin, "open_model", noting)
    monkeypatch.setattr(builtin, "RECENT_SCENES", 4)
    env = PointNavVectorEnv(**write_rooms(tmp_path, 100))
    for scene in env.episode_set.scenes:
        env.reset(options={"scene": scene})
    gc.collect()
    assert len(opened) == 100
    assert sum(model() is not None for model in opened) <= 5


def test_a_shard_is_read_when_its_scene_is_entered(tmp_path):
    data = write_rooms(tmp_path, 2)
    episodes.write_episodes(tmp_path / "content/1.json.gz", [{"scene_id": "1.ply"}])
    env = PointNavVectorEnv(**data)
    env.reset(options={"scene": "0"})
    with pytest.raises(DataError, match="Entry 0"):
        env.reset(options={"scene": "1"})
