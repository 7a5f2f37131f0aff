import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from ipk import checkpoint
from ipk_lab.config import Config
from ipk_lab.options import parse
from ipk_lab.presets import read_preset, shipped_names
from ipk_lab.run_folder import RunFolder, checkpoints, read_metrics

SMALL = "--episodes houses:train:2 --num-envs 4 --task.max-steps 30 --threads 1 --log-every 128"
DDPPO = f"train pointnav/ddppo {SMALL} --workers 1"
IPK = (
    f"train pointnav/ipk {SMALL} --sac.initial-steps 100 --sac.batch-size 32 "
    "--model.refit-every 80 --model.fit-steps 5 --model.rollouts 100"
)


def weights(folder):
    return checkpoint.load(Path(folder, "agent.safetensors"))["agent"]["weights"]


def same_weights(*folders):
    first, second = map(weights, folders)
    return all(torch.equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("name", shipped_names("preset"))
def test_every_preset_is_valid(name):
    values = {"prior": "rule"} if name.endswith("ipk") else {}
    assert parse(Config, read_preset(name) | values).learner in name


@pytest.mark.parametrize("command", [DDPPO, IPK, f"{IPK} --task.actions continuous"])
def test_resuming_is_exact(ipk, command):
    ipk(f"{command} --steps 384 --out whole")
    ipk(f"{command} --steps 256 --out halves")
    assert not same_weights("whole", "halves")
    assert "Resuming" in ipk(f"{command} --steps 384 --out halves")
    assert same_weights("whole", "halves")
    assert [line["steps"] for line in read_metrics(Path("halves"))] == [128, 256, 384]
    assert list(Path("halves/tensorboard").glob("events.*"))
    last = read_metrics(Path("halves"))[-1]
    shares = [last[f"time/{part}"] for part in ("simulation", "acting", "learning")]
    assert min(shares) > 0
    assert sum(shares) == pytest.approx(1, abs=1e-3)


def test_ddppo_learns(ipk):
    ipk(
        "train pointnav/ddppo --episodes houses:train:3 --workers 1 --threads 1 --steps 1e5 "
        "--curve.every 1e6 --curve.count 40 --curve.episodes houses:val:3 --curve.stop rule "
        "--out run"
    )
    log = read_metrics(Path("run"))
    assert log[-1]["eval/spl"] > log[0]["eval/spl"] + 0.25


def test_torchrun_and_workers_train_alike(ipk):
    command = f"train pointnav/ddppo {SMALL} --steps 512"
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*torchrun, *local, "-m", "ipk_lab", *command.split(), "--out=a"], check=True)
    ipk(f"{command} --workers 2 --steps 256 --out b")  # and resume alike
    ipk(f"{command} --workers 2 --out b")
    assert same_weights("a", "b")
    assert [line["steps"] for line in read_metrics(Path("b"))] == [256, 512]


def test_a_changed_config_is_refused_with_its_differences(ipk):
    ipk(f"{DDPPO} --steps 128 --out run")
    assert "seed: was 0, is now 1" in ipk(f"{DDPPO} --seed 1 --out run", fails=True)
    assert "at step 128 already" in ipk(f"{DDPPO} --steps 64 --out run", fails=True)


def test_a_damaged_checkpoint_leaves_the_older_one(ipk, caplog):
    for steps in 128, 256:
        ipk(f"{DDPPO} --steps {steps} --out run")
    checkpoints(Path("run"))[0].write_bytes(b"cut short")
    assert "at step 128" in ipk(f"{DDPPO} --steps 384 --out run")
    assert "Going on from" in caplog.text
    assert [line["steps"] for line in read_metrics(Path("run"))] == [128, 256, 384]


def test_divergence_keeps_the_last_good_checkpoint(ipk):
    command = "train gym/sac --sac.learning-rate 1e30 --save-seconds 0 --out run"
    assert "diverged" in ipk(command, fails=True)
    assert all(weight.isfinite().all() for weight in weights("run").values())


def test_a_folder_takes_one_run_and_nothing_else(ipk):
    held = RunFolder(Path("run"))
    assert "Another run is writing" in ipk(f"{DDPPO} --out run", fails=True)
    held.close()
    Path("run/notes.txt").touch()
    assert "is not a run" in ipk(f"{DDPPO} --out run", fails=True)


def test_a_function_is_a_prior_only_from_the_command_line(ipk):
    Path("own.py").write_text("open('ran', 'w').close()\ndef damp(seen): return [-seen[2] / 4]")
    Path("run.yaml").write_text("extends: gym/ipk\nprior: own.py:damp\nsteps: 50")
    assert "cannot run code" in ipk("train run.yaml --out run", fails=True)
    assert not Path("ran").exists()
    ipk("train run.yaml --prior own.py:damp --out run")
    assert "--prior own.py:damp" in ipk("eval run --out out", fails=True)
    ipk("eval run --prior own.py:damp --count 2 --out out")
    assert json.loads(Path("out/summary.json").read_text())["return"] < 0


def test_yaml_as_people_type_it(tmp_path):
    text = "\ufeffsteps: 1e6\r\nlog_every: 1_000\r\nppo:\r\n  learning_rate: 3e-4  # é\r\n"
    (tmp_path / "run.yaml").write_bytes(text.encode())
    config = parse(Config, read_preset(str(tmp_path / "run.yaml")))
    assert (config.steps, config.log_every, config.ppo.learning_rate) == (10**6, 1000, 3e-4)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("pointnav/dppo", "Did you mean pointnav/ddppo?"),
        ("pointnav/ddppo --resolution 8", "senses.resolution or task.resolution?"),
        ("pointnav/ddppo --steps many", "steps"),
        ("pointnav/ddppo --steps -1", "cannot be negative"),
        ("pointnav/ipk --prior oracle", "cannot be a prior"),
        ("pointnav/sac --prior rule", "takes no prior"),
        ("gym/sac --env CartPole-v1", "continuous actions"),
        ("gym/sac --env Nothing-v0", "Nothing"),
        ("gym/sac --task.sliding false", "are for PointNav"),
        ("gym/ipk --prior own.py:two", "returned [1, 2], which is not in Box"),
        ("gym/ipk --prior own.py", "own.py:FUNCTION"),
        ("endless.yaml", "over 100,000 values"),
        ("gym/sac --sac.buffer-size 1e15", "not enough memory"),
        ("twice.yaml", "line 2 gives steps a second time"),
    ],
)
def test_bad_input_gets_one_message(ipk, command, message):
    Path("own.py").write_text("def two(seen): return [1, 2]")
    Path("endless.yaml").write_text("task: &task {inner: *task}")
    Path("twice.yaml").write_text("steps: 1\nsteps: 2")
    assert message in ipk(f"train {command} --out run", fails=True)
