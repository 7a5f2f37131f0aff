import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest

from habitat_ext.errors import DataError
from habitat_ext.vector_env import PointNavVectorEnv
from tests.support.parity import RECORDINGS

pytest.importorskip("habitat_sim", reason="habitat-sim is not installed")
HOUSE = {"episodes": RECORDINGS / "episodes.json.gz", "scenes": RECORDINGS}
DEPTH = {"resolution": 32, "sensors": ["depth"]}  # with RGB, each worker takes long to start
FLAGS = "--episodes", HOUSE["episodes"], "--scenes", RECORDINGS, "--backend", "habitat"


def test_many_environments_share_a_few_workers_and_match_the_builtin_simulator():
    env = PointNavVectorEnv(12, "houses:train:8", backend="habitat", scene_steps=3, **DEPTH)
    twin = PointNavVectorEnv(12, "houses:train:8", **DEPTH)
    observation, _ = env.reset(seed=0)
    for _ in range(8):
        for action in 1, 2, 0:
            observation = env.step(np.full(12, action))[0]
        expected, _ = twin.reset(options={"episodes": env.navigation.episodes})
        assert np.mean(abs(observation["depth"] - expected["depth"]) < 0.002) > 0.98
    simulator = env.navigation.simulator
    assert len(simulator._workers) <= 2 * simulator.scenes_at_once
    env.close()


@pytest.mark.parametrize(
    "command",
    [
        "pointnav/ddppo --workers 1 --num-envs 4 --steps 256 --task.sensors depth",
        "pointnav/ipk --task.actions continuous --num-envs 1 --sac.initial-steps 100 --steps 160",
    ],
)
def test_a_short_run_trains_and_evaluates(ipk, command):
    assert "steps/s" in ipk(f"train {command} --out run", *FLAGS)
    ipk("eval run --count 1 --task.max-steps 30 --video 1 --out out", *FLAGS)
    assert json.loads(Path("out/summary.json").read_text())["protocol"]["backend"] == "habitat"


def test_the_oracle_succeeds(ipk):
    ipk("eval oracle --task.sensors depth --out out", *FLAGS)
    assert json.loads(Path("out/summary.json").read_text())["spl"] > 0.95


def test_a_damaged_scene_is_reported_in_habitats_words(ipk):
    Path("house.glb").write_bytes((RECORDINGS / "house.glb").read_bytes()[:999])
    failure = ipk("eval rule --task.sensors depth --out out", *FLAGS, "--scenes", ".", fails=True)
    assert "house.glb" in failure
    assert "ESP_CHECK" in failure


def test_a_dead_worker_is_reported_with_its_scene_and_episode():
    env = PointNavVectorEnv(1, **HOUSE, backend="habitat", **DEPTH)
    env.reset()
    os.kill(env.navigation.simulator._workers[0]._process.pid, signal.SIGKILL)
    episode = env.navigation.episodes[0].episode_id
    with pytest.raises(DataError, match=rf"(?s)signal 9 in .*house\.glb.*there: {episode}\."):
        env.step(np.array([1]))
    env.close()
