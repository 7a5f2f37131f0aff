import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

habitat = pytest.importorskip("habitat", reason="habitat-lab is not installed")

from habitat_ext.habitat_config import task_from_habitat  # noqa: E402
from habitat_ext.protocols import protocol_settings  # noqa: E402
from habitat_ext.task import Task  # noqa: E402
from ipk.errors import UsageError  # noqa: E402
from ipk_lab.submission import habitat_agent  # noqa: E402
from tests.support.challenge_data import write_challenge_data  # noqa: E402
from tests.support.habitat_lab import lab_config, write_lab_config  # noqa: E402
from tests.support.parity import RECORDINGS  # noqa: E402
from tests.support.published import blind_tensors, write_published  # noqa: E402

SCRIPTS = Path(__file__).parents[2] / "scripts"
HOUSE = RECORDINGS / "episodes.json.gz", RECORDINGS


def test_a_habitat_config_gives_back_its_task():
    task = Task((36, 64), hfov=70, camera_tilt=-20, actions="continuous", sliding=False)
    assert task_from_habitat(lab_config(task, *HOUSE).habitat) == task


def test_generated_files_load_unchanged(ipk):
    _, episodes, _, scenes = ipk("scenes --out data --train 0 --tuning 0 --val 2").split()[-4:]
    with habitat.Env(lab_config(Task(32), episodes, scenes)) as env:
        assert len(env.episodes) == 40
        for _ in env.episodes:
            assert env.reset()["rgb"].any()
            ours = env.current_episode.info["geodesic_distance"]
            assert env.get_metrics()["distance_to_goal"] == pytest.approx(ours, rel=1e-4)


@pytest.mark.parametrize("actions", ["discrete", "continuous"])
def test_pretrained_succeeds_under_the_benchmark(tmp_path, actions):
    config = str(write_lab_config(tmp_path / "task.yaml", Task(128, actions=actions), *HOUSE))
    agent = habitat_agent("pretrained", config)
    assert isinstance(agent, habitat.Agent)
    benchmark = habitat.Benchmark(config)
    assert benchmark.evaluate(agent, 2)["success"] == 1
    benchmark._env.close()


def test_other_sensors_are_refused(tmp_path):
    config = str(write_lab_config(tmp_path / "task.yaml", Task(64, hfov=70), *HOUSE))
    with pytest.raises(UsageError, match=r"hfov 90\.0, here 70"):
        habitat_agent("pretrained", config)


@pytest.mark.parametrize("protocol", ["challenge2020", "challenge2021"])
def test_a_challenges_config_is_its_protocol(protocol):
    config = habitat.get_config(str(SCRIPTS / f"{protocol}.yaml"))
    assert task_from_habitat(config.habitat) == Task(**protocol_settings(protocol))


def submitted(agent, config):
    environment = os.environ | {"CHALLENGE_CONFIG_FILE": str(SCRIPTS / config)}
    command = [sys.executable, SCRIPTS / "submit.py", agent, "--evaluation", "local"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stderr


def test_the_submission_script_runs_published_weights_on_the_challenges_layout(ipk):
    write_challenge_data()
    write_published("published.pth", blind_tensors())
    printed = submitted("published.pth", "challenge_pointnav.yaml")
    assert re.search(r"distance_to_goal: [1-9]", printed)


def test_the_submission_script_finds_goals_without_gps(ipk):
    write_challenge_data()
    assert float(re.search(r"success: (.*)", submitted("pretrained", "challenge2021.yaml"))[1]) > 0
