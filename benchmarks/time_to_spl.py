"""Seconds from the command to an SPL in training, for us and for habitat-baselines.

`python -m benchmarks.time_to_spl DATA`, where `ipk scenes --out DATA` has written the houses.
"""

import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.work.ppo import their_command
from benchmarks.work.timing import their_environment

# Its cheapest network that sees, and the best PPO in results/performance/tuning.csv.
THEIR_SETTINGS = {
    "rl.policy.main_agent.name": "PointNavBaselinePolicy",
    "num_environments": 8,
    "rl.ppo.hidden_size": 128,
    "rl.ppo.num_steps": 32,
    "rl.ppo.tau": 0.9,
    "rl.ppo.max_grad_norm": 0.5,
    "rl.ppo.use_clipped_value_loss": False,
    "rl.ppo.lr": 1e-3,
}
OUR_LINE = r'"steps": (\d+)(?=.*"train/return": ([-\d.e]+)).*"train/spl": ([\d.e-]+)'
THEIR_LINE = r"Num frames (\d+)\n.*Average window size: 50 .* reward: (\S+)  spl: (\S+)"


def race(command, log, line, environment=None, patience=math.inf):
    """The seconds, steps, best SPL and last return, at the level or when the patience ends."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "output").open("w") as output:
        start, log, steps, best, reward = time.perf_counter(), Path(folder, log), 0, 0.0, math.nan
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdout=output,
            stderr=output,
            env=environment,
            start_new_session=True,
        )
        try:
            while best < options.spl and time.perf_counter() - start < patience:
                if process.poll() is not None:
                    sys.exit(f"It ended too soon:\n{Path(output.name).read_text()[-3000:]}")
                time.sleep(1)
                latest = log.read_text()[-20_000:].rpartition("\n")[0] if log.exists() else ""
                for at, earned, spl in re.findall(line, latest):
                    steps, best, reward = int(at), max(best, float(spl)), float(earned)
            return time.perf_counter() - start, steps, best, reward
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def report(name, seconds, steps, spl, reward):
    scores = f"best SPL {spl:.3f}, return {reward:.2f}"
    print(f"{name}: {seconds:.0f} s, {steps:,} steps, {scores}", flush=True)


parser = ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("theirs", nargs="*", metavar="NAME=VALUE", help="below habitat_baselines")
parser.add_argument("--spl", type=float, default=0.6)
parser.add_argument("--patience", type=float, default=20, help="their time, as a multiple of ours")
parser.add_argument("--tune", type=float, metavar="SECONDS", help="run theirs alone, for so long")
options = parser.parse_args()
root = options.data.resolve()
(episodes,) = root.glob("datasets/**/train.json.gz")
data = {"episodes": episodes, "scenes": root / "scene_datasets"}

if options.tune:
    patience = options.tune
else:
    ours = [sys.executable, "-m", "ipk_lab", "train", "pointnav/ddppo", "--out=run"]
    ours += [f"--{name}={value}" for name, value in data.items()]
    seconds, *reached = race(ours, "run/metrics.jsonl", OUR_LINE)
    report("ipk-nav", seconds, *reached)
    patience = options.patience * seconds
settings = THEIR_SETTINGS | dict(each.split("=", 1) for each in options.theirs)
theirs = their_command(data, "resnet18", 64, ["depth"], **settings)
report("habitat-baselines", *race(theirs, "output", THEIR_LINE, their_environment(), patience))
