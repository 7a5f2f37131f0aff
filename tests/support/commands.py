"""Commands in real processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from ipk_lab.run_folder import checkpoints, read_metrics

FORKS = multiprocessing.get_context("forkserver")  # so that no process imports torch anew
FORKS.set_forkserver_preload(["ipk_lab.commands.train", "ipk_lab.pointnav"])
SCRIPTS = Path(__file__).parents[2] / "scripts"
TINY_DDPPO = (
    "pointnav/ddppo --episodes houses:train:2 --num-envs 4 --task.max-steps 30 --threads 1 "
    "--log-every 128 --save-seconds 0"
)


def environment(**more):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return os.environ | {"PATH": path} | {name: str(value) for name, value in more.items()}


@contextmanager
def running(command, log="log", **variables):
    """In a process group of its own, which is ended afterwards."""
    with Path(log).open("w") as output:
        process = subprocess.Popen(
            command.split(),
            stdout=output,
            stderr=output,
            env=environment(**variables),
            start_new_session=True,
        )
    try:
        yield process
    finally:
        for pid in *descendants(process.pid), process.pid:
            with suppress(ProcessLookupError):
                if process.poll() is None:
                    os.kill(pid, signal.SIGKILL)
        process.wait()


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for file in lists for child in file.read_text().split()]
    return [each for child in children for each in (child, *descendants(child))]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def saved_step(run="run"):
    newest = checkpoints(Path(run))
    return int(newest[0].stem.removeprefix("step_")) if newest else 0


def logged_steps(run="run"):
    return [line["steps"] for line in read_metrics(Path(run))]
