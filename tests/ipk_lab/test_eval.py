import csv
import json
import sys
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest

from habitat_ext.navigation import Navigation
from ipk_lab.intervals import interval
from tests.support.rooms import write_room

HOUSES = "--episodes houses:val:3"


def summary(folder="out"):
    return json.loads(Path(folder, "summary.json").read_text())


def rows(folder="out"):
    return list(csv.DictReader(Path(folder, "episodes.csv").read_text().splitlines()))


@pytest.mark.parametrize(
    ("agent", "least_spl"), [("oracle", 0.97), ("pretrained", 0.65), ("rule", 0.35)]
)
@pytest.mark.parametrize("actions", ["discrete", "continuous"])
def test_the_shipped_agents_navigate(ipk, agent, least_spl, actions):
    ipk(f"eval {agent} {HOUSES} --task.actions {actions} --out out")
    assert summary()["episodes"] == 60
    assert summary()["spl"] >= least_spl
    assert summary()["protocol"]["actions"] == actions


def test_without_sliding_the_oracle_keeps_off_the_walls(ipk):
    ipk(f"eval oracle {HOUSES} --count 20 --task.sliding false --out out")
    assert summary()["success"] >= 0.8


def test_pretrained_transfers_to_a_real_house(ipk, reference):
    episodes = reference / "datasets/pointnav/open/v1/val/val.json.gz"
    files = "--episodes", episodes, "--scenes", reference / "scene_datasets"
    ipk("eval pretrained --only-scenes small_house --out out", *files)
    assert summary()["success"] >= 0.85
    assert summary()["spl"] >= 0.68


def test_each_episode_runs_once_whatever_runs_beside_it(ipk):
    for count in 1, 7, 64:
        ipk(f"eval rule {HOUSES} --count 10 --num-envs {count} --task.max-steps 60 --out {count}")
    assert len({(row["scene"], row["episode_id"]) for row in rows("7")}) == 10
    assert rows("1") == rows("7") == rows("64")


def test_a_video_changes_no_result(ipk):
    for videos in 0, 1:
        ipk(f"eval pretrained {HOUSES} --count 3 --video {videos} --out {videos}")
    assert rows("0") == rows("1")
    (video,) = Path("1/videos").glob("*.mp4")
    assert imageio_ffmpeg.count_frames_and_secs(str(video))[0] == int(rows("1")[0]["steps"]) + 10


def test_scrambling_info_changes_no_action(ipk, monkeypatch):
    ipk(
        "train pointnav/ipk --episodes houses:train:2 --steps 120 --sac.initial-steps 100 --out run"
    )
    advance, metrics, random = Navigation.advance, Navigation.metrics, np.random.default_rng(0)

    def actions_of(agent, scrambled):
        taken = []

        def noting(self, actions):
            taken.append(actions.tolist())
            return advance(self, actions)

        def noise(self):
            return {name: random.random(values.shape) for name, values in metrics(self).items()}

        monkeypatch.setattr(Navigation, "advance", noting)
        monkeypatch.setattr(Navigation, "metrics", noise if scrambled else metrics)
        ipk(f"eval {agent} {HOUSES} --count 4 --task.max-steps 50 --out out")
        return taken, summary()["spl"]

    for agent in "run", "pretrained", "rule":
        (clean, spl), (scrambled, wrong_spl) = actions_of(agent, False), actions_of(agent, True)
        assert clean == scrambled
        assert spl != wrong_spl


def test_unreachable_episodes_are_named_and_counted(ipk, tmp_path):
    write_room(tmp_path, [(0, 0.2, 4), (50, 0, 50)])
    printed = ipk("eval oracle --episodes room.json.gz --scenes . --out out")
    assert "unreachable: 1" in printed
    assert summary()["skipped"] == [{"scene": "room", "episode_id": "1"}]
    assert (summary()["episodes"], summary()["success"]) == (1, 1)


def test_scenes_makes_houses_and_episodes_that_evaluate(ipk):
    flags = ipk("scenes --out data --train 0 --tuning 0 --val 1 --episodes 4").split(": ")[1]
    ipk(f"eval oracle {flags} --out out")
    assert (summary()["episodes"], summary()["success"]) == (4, 1)

    mesh = Path("data/scene_datasets/houses/val_0000.glb").rename("=1+1.glb")
    flags = ipk("scenes --episodes 3 --out own.json.gz", mesh).split(": ")[1]
    ipk(f"eval oracle {flags} --out out")
    assert [row["scene"] for row in rows()] == ["'=1+1"] * 3


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("pretraind", "Did you mean pretrained?"),
        ("rule --episodes none.json.gz", "none.json.gz does not exist"),
        ("rule --episodes room.json.gz", "room.ply"),
        ("rule --episodes room.json.gz --scenes .", "Cannot read the scene room.ply"),
        ("room.ply", "not a checkpoint"),
        ("pretrained --task.resolution 32", "resolution (64, 64), here (32, 32)"),
        ("pretrained --task.hfov 60", "hfov 90.0, here 60.0"),
        ("rule --only-scenes attic", "no episodes in attic"),
        ("rule --vidoe 1", "Did you mean video?"),
        ("rule --device cuda:7", "no GPU 7"),
    ],
)
def test_bad_input_gets_one_message(ipk, tmp_path, command, message):
    write_room(tmp_path, [(0, 0.2, 4)])
    Path("room.ply").write_bytes(Path("room.ply").read_bytes()[:400])
    assert message in ipk(f"eval {command} --out out", fails=True)
    assert not Path("out/summary.json").exists()


def test_an_interval_allows_for_both_seeds_and_episodes():
    coins = np.arange(400) % 2
    assert interval(coins) == pytest.approx([0.451, 0.549], abs=0.006)
    assert interval([np.zeros(400), np.ones(400)]) == pytest.approx([0, 1])


def test_without_habitat_the_message_says_what_to_do(ipk, monkeypatch):
    monkeypatch.setitem(sys.modules, "habitat_sim", None)
    failure = ipk("eval rule --backend habitat --out out", fails=True)
    assert "github.com/facebookresearch/habitat-sim" in failure
    assert "needs no Habitat" in failure
