import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ipk import checkpoint
from ipk_lab.cli import main
from tests.support.commands import FORKS, environment, logged_steps, saved_step, wait_until

SAC = (
    "train gym/sac --sac.hidden 16 --sac.batch-size 16 --sac.initial-steps 16 --threads 1 "
    "--sac.updates-per-step 0.1 --log-every 16 --save-seconds 0"
)
MDSAC = SAC.replace("gym/sac", "tracking/mdsac --num-envs 16")


def train_in(folder, command):
    os.chdir(folder)
    main(command.split())


def test_fifty_kills_change_nothing(ipk):
    chance, killed_while_saving = random.Random(0), 0
    for kill in range(50):
        before = saved_step()
        run = FORKS.Process(target=train_in, args=(Path.cwd(), f"{MDSAC} --out run"))
        run.start()
        if kill % 5:  # the others strike while it starts and resumes
            wait_until(lambda: saved_step() > before or not run.is_alive())  # noqa: B023
        time.sleep(chance.uniform(0, 0.03 if kill % 5 else 0.3))
        if kill % 5 == 1:
            wait_until(lambda: any(Path("run").rglob(".*.part")))
        run.kill()
        run.join()
        assert run.exitcode == -9
        killed_while_saving += any(Path("run").rglob(".*.part"))
    steps = saved_step() + 64
    for folder in "run", "unharmed":
        ipk(f"{MDSAC} --steps {steps} --save-seconds 60 --out {folder}")
    assert killed_while_saving and not list(Path("run").rglob(".*.part"))
    assert logged_steps() == list(range(16, steps + 1, 16))
    events = EventAccumulator("run/tensorboard").Reload().Scalars("total_steps")
    assert [event.value for event in events] == logged_steps()
    ours, unharmed = (
        checkpoint.load(Path(folder, "agent.safetensors"))["agent"]["weights"]
        for folder in ("run", "unharmed")
    )
    torch.testing.assert_close(ours, unharmed, rtol=0, atol=0)


def test_a_full_disk_stops_the_run_and_keeps_its_last_state(ipk):
    Path("disk").mkdir()
    mount = "mount -t tmpfs -o size=300k none disk"
    private = ["unshare", "--map-root-user", "--mount", "bash", "-c"]
    if not shutil.which("unshare") or subprocess.run([*private, mount]).returncode:
        pytest.skip("no mount namespace for a small disk")
    script = f"{mount}; ipk {SAC} --out disk/run; code=$?; cp -r disk/run run; exit $code"
    ended = subprocess.run([*private, script], env=environment(), capture_output=True, text=True)
    assert ended.returncode == 1
    assert "No space left" in ended.stderr and len(ended.stderr.splitlines()) == 1
    kept = saved_step()
    assert kept and f"at step {kept:,}" in ipk(f"{SAC} --steps {kept + 32} --out run")
    assert logged_steps() == list(range(16, kept + 33, 16))
