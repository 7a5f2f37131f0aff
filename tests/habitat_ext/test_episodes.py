import gzip
import json
import math

import gymnasium
import numpy as np
import pytest

from habitat_ext.datasets import open_episodes
from habitat_ext.episodes import read_episode_set
from habitat_ext.errors import DataError
from habitat_ext.generate.dataset import write_house
from habitat_ext.generate.splits import HouseSplit
from tests.support.rooms import write_room


def entry(scene="a", number=7, **changes):
    return {
        "episode_id": number,
        "scene_id": f"data/scene_datasets/set/{scene}.glb",
        "start_position": [1, 2, 3],
        "start_rotation": [0, math.sin(0.4), 0, math.cos(0.4)],
        "goals": [{"position": [4, 5, 6], "radius": None}],
        "unknown": None,
    } | changes


def write(path, entries):
    path.parent.mkdir(exist_ok=True)
    content = json.dumps({"episodes": entries}).encode()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


@pytest.fixture
def scenes(tmp_path):
    (tmp_path / "set").mkdir()
    for name in "ab":
        (tmp_path / f"set/{name}.glb").touch()
    return tmp_path


@pytest.mark.parametrize("layout", ["single", "unzipped", "sharded"])
def test_layouts_give_the_same_episodes(scenes, layout):
    entries = [entry("a"), entry("b", start_position=[0, 0, 9])]
    if layout == "sharded":
        for name in "ab":
            write(scenes / f"content/{name}.json.gz", [entries.pop(0)])
    path = write(scenes / ("val.json" if layout == "unzipped" else "val.json.gz"), entries)
    episodes = read_episode_set(path, scenes, None)
    episode = episodes.find("b", 7)
    assert episodes.scenes == ["a", "b"]
    assert (episode.mesh, episode.heading) == (scenes / "set/b.glb", pytest.approx(0.8))
    assert [*episode.start, *episode.goal] == [0, 0, 9, 4, 5, 6]


def test_one_message_lists_every_missing_scene(scenes):
    path = write(scenes / "val.json.gz", [entry(name) for name in "axy"])
    with pytest.raises(DataError, match=r"(?s)x\.glb.*y\.glb"):
        read_episode_set(path, scenes, None)
    assert read_episode_set(path, scenes, ["a"]).scenes == ["a"]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([], "has no episodes"),
        ([entry(goals=[])], "Entry 0"),
        ([entry(), entry(start_position=[0, math.nan, 0])], "Entry 1"),
        ([entry(start_rotation="abcd")], "Entry 0"),
        ("text", "not an episode file"),
    ],
)
def test_wrong_files_are_explained(scenes, entries, message):
    with pytest.raises(DataError, match=message):
        read_episode_set(write(scenes / "val.json.gz", entries), scenes, None)


def test_an_unreachable_goal_is_skipped_in_training_and_refused_by_name(tmp_path, caplog):
    files = write_room(tmp_path, [(0, 0.2, 4), (50, 0, 50)])
    env = gymnasium.make("habitat_ext:PointNav-v0", **files, sensors=())
    assert {round(env.reset(seed=seed)[1]["distance_to_goal"]) for seed in range(8)} == {4}
    assert caplog.text.count("Skipping episode 1 of room") == 1
    with pytest.raises(DataError, match="Episode 1 of room"):
        env.reset(options={"episode_id": 1})


def test_generated_houses_follow_their_seed_and_split(tmp_path):
    def files(folder, name, seed):
        split = HouseSplit(tmp_path / folder, name, 1, 5, seed)
        write_house(split, 0)
        return [(split.scenes / split.scene_id(0)).read_bytes(), split.shard(0).read_bytes()]

    house = files("a", "train", 0)
    assert house == files("b", "train", 0)
    assert house[0] not in (files("c", "train", 1)[0], files("d", "val", 0)[0])


def test_generated_episodes_are_as_hard_as_habitats():
    env = gymnasium.make_vec("habitat_ext:PointNav-v0", 1, episodes="houses:val:12", sensors=())
    houses = open_episodes("houses:val:12", None, None)
    episodes = [episode for name in houses.scenes for episode in houses.of_scene(name)]
    lengths = np.concatenate(
        [env.reset(options={"episodes": [each]})[1]["distance_to_goal"] for each in episodes]
    )
    lines = np.array([episode.goal - episode.start for episode in episodes])
    assert 1 <= lengths.min() < lengths.max() <= 30
    assert np.mean(lengths / np.linalg.norm(lines, axis=1)) >= 1.3
    assert (abs(lines[:, 1]) > 2).any()
