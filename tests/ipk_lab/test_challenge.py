import json
from pathlib import Path

import numpy as np
import pytest

from ipk import checkpoint
from ipk_lab.scoring import read_table
from tests.support.challenge_data import write_challenge_data
from tests.support.parity import RECORDINGS

HOUSE = "--episodes", RECORDINGS / "episodes.json.gz", "--scenes", RECORDINGS


@pytest.mark.parametrize("protocol", ["challenge2020", "challenge2021"])
def test_pretrained_finds_goals_without_gps_in_the_challenges_files(ipk, protocol):
    ipk(f"eval pretrained --protocol {protocol} --out out", *write_challenge_data())
    summary = json.loads(Path("out/summary.json").read_text())
    assert summary["success"] > 0
    facts = summary["protocol"]
    assert (facts["gps"], facts["odometry"], facts["resolution"]) == (False, "visual", [360, 640])


def test_an_episode_does_not_depend_on_those_beside_it_and_the_table_is_recorded(ipk):
    np.save("table.npy", np.ones((80, 400)))
    flags = "--protocol challenge2020 --task.max-steps 12 --count 3 --redwood-table table.npy"
    for count in 1, 2:
        ipk(f"eval rule {flags} --task.resolution 72 128 --num-envs {count} --out {count}", *HOUSE)
    assert read_table(Path("1/episodes.csv")) == read_table(Path("2/episodes.csv"))
    assert json.loads(Path("1/summary.json").read_text())["protocol"]["redwood_table"] is True


def test_a_run_without_gps_resumes_exactly(ipk):
    flags = "--task.gps false --task.max-steps 20 --num-envs 2 --ppo.rollout-steps 8"
    for out, steps in ("whole", 64), ("halves", 32), ("halves", 64):
        ipk(f"train pointnav/challenge2021_ddppo {flags} --steps {steps} --out {out}", *HOUSE)
    whole, halves = (
        checkpoint.load(Path(name, "agent.safetensors"))["agent"]["weights"]
        for name in ("whole", "halves")
    )
    assert all(whole[name].equal(halves[name]) for name in whole)


def test_ipk_takes_the_protocols_own_pretrained_as_its_prior(ipk):
    flags = "--steps 40 --num-envs 2 --sac.initial-steps 20 --task.turn-angle 15"
    ipk(f"train pointnav/challenge2021_ipk {flags} --out run", *HOUSE)
    prior = checkpoint.load(Path("run/agent.safetensors"))["agent"]["prior"]
    assert prior["config"]["task"]["camera_tilt"] == -20
    ipk("eval run --count 1 --task.max-steps 5 --out out", *HOUSE)
    facts = json.loads(Path("out/summary.json").read_text())["protocol"]
    assert (facts["gps"], facts["success_distance"], facts["turn_angle"]) == (False, 0.36, 15)


def test_a_study_under_a_protocol_from_the_command_line_reports(ipk):
    Path("study.yaml").write_text("arms: {rule: {agent: rule}}")
    flags = "--protocol=challenge2020", "--count=1", "--task.max-steps=2", *map(str, HOUSE)
    ipk("ablate study.yaml --out out", *(each.replace("--", "--evaluation.") for each in flags))
    assert Path("out/report.html").exists()
