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

# Its cheapest network that sees, four times as fast as its ResNet18, and our preset's PPO.
THEIR_SETTINGS = {
    "rl.policy.main_agent.name": "PointNavBaselinePolicy",
    "num_environments": 8,
    "rl.ppo.hidden_size": 128,
    "rl.ppo.num_steps": 32,
    "rl.ppo.tau": 0.9,
    "rl.ppo.max_grad_norm": 0.5,
    "rl.ppo.use_clipped_value_loss": False,
    "rl.ppo.use_normalized_advantage": True,
}
OUR_LINE = r'"steps": (\d+).*"train/spl": ([\d.]+)'
THEIR_LINE = r"Num frames (\d+)\n.*Average window size: 50 .* spl: ([\d.]+)"


def race(command, log, line, environment=None, patience=math.inf):
    """The seconds, the steps and the best SPL, when the level is reached or the patience ends."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "output").open("w") as output:
        start, best, steps, log = time.perf_counter(), 0.0, 0, Path(folder, log)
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
                for at, spl in re.findall(line, log.read_text()[-20_000:] if log.exists() else ""):
                    best, steps = max(best, float(spl)), int(at)
            return time.perf_counter() - start, steps, best
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


parser = ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--spl", type=float, default=0.6)
parser.add_argument("--patience", type=float, default=20, help="their time, as a multiple of ours")
parser.add_argument("--their-learning-rate", type=float, default=1e-3)
options = parser.parse_args()
root = options.data.resolve()
(episodes,) = root.glob("datasets/**/train.json.gz")
data = {"episodes": episodes, "scenes": root / "scene_datasets"}

ours = [sys.executable, "-m", "ipk_lab", "train", "pointnav/ddppo", "--out=run"]
ours += [f"--{name}={value}" for name, value in data.items()]
RESULT = "{}: {:.0f} s, {:,} steps, best SPL {:.3f}"
seconds, *rest = race(ours, "run/metrics.jsonl", OUR_LINE)
print(RESULT.format("ipk-nav", seconds, *rest), flush=True)
settings = THEIR_SETTINGS | {"rl.ppo.lr": options.their_learning_rate}
theirs = their_command(data, "resnet18", 64, ["depth"], **settings)
patience = options.patience * seconds
print(
    RESULT.format(
        "habitat-baselines", *race(theirs, "output", THEIR_LINE, their_environment(), patience)
    )
)
