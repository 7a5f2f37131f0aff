"""DD-PPO over several ranks: the gain of a second one, of preemption, and an estimate for more.

It runs `ipk train pointnav/ddppo` with one thread a rank, on Linux. Further options go to that.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path

import numpy as np

from ipk_lab.config import Config
from ipk_lab.options import parse
from ipk_lab.presets import read_preset
from ipk_lab.records import find_agent
from ipk_lab.run_folder import read_metrics

PRESET, WARM_UP_UPDATES = "pointnav/ddppo", 3
TURN_SECONDS, SLOWDOWN = 0.004, 4
NETWORKS = {"1 Gbit/s, 100 us": (1e9, 100e-6), "25 Gbit/s, 20 us": (25e9, 20e-6)}


def last_rank(leader):
    return int(Path(f"/proc/{leader.pid}/task/{leader.pid}/children").read_text().split()[-1])


def measure(ranks, *flags, straggler=False):
    """The steps and the seconds of each update, and the number of weights."""
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run")
        command = f"-m ipk_lab train {PRESET} --workers {ranks} --threads 1 --log-every 1"
        words = [sys.executable, *command.split(), "--out", run, *flags, *further]
        leader = subprocess.Popen(words, stdout=subprocess.DEVNULL)
        while not (run / "metrics.jsonl").exists() or len(read_metrics(run)) < WARM_UP_UPDATES:
            if leader.poll():
                sys.exit("The training failed.")
            time.sleep(0.2)
        first, deadline = len(read_metrics(run)), time.monotonic() + options.seconds
        slowed = straggler and last_rank(leader)
        while slowed and time.monotonic() < deadline:  # it runs for one turn in four
            for number, turns in (signal.SIGSTOP, SLOWDOWN - 1), (signal.SIGCONT, 1):
                with suppress(ProcessLookupError):
                    os.kill(slowed, number)
                time.sleep(turns * TURN_SECONDS)
        time.sleep(max(0, deadline - time.monotonic()))
        log = read_metrics(run)[first:]
        leader.terminate()
        leader.wait()
        weights = sum(part.numel() for part in find_agent(str(run))["weights"].values())
    return *np.diff([(line["steps"], line["seconds"]) for line in log], axis=0).T, weights


def speed(measured):
    return measured[0].sum() / measured[1].sum()


def estimate(seconds, weights, ranks, bandwidth, latency):
    """All wait for the slowest of their measured updates, and each step is a ring all-reduce."""
    ppo = parse(Config, read_preset(PRESET), further).ppo
    slowest = np.random.default_rng(0).choice(seconds, (1000, ranks)).max(1).mean()
    hops = 2 * (ranks - 1)
    talking = ppo.epochs * ppo.minibatches * hops * (latency + 32 * weights / ranks / bandwidth)
    talking += 4 * hops * latency  # the small exchanges of each update
    return ranks * seconds.mean() / (slowest + talking)


parser = ArgumentParser(description=__doc__)
parser.add_argument("--seconds", type=float, default=20, help="of each of the four runs")
options, further = parser.parse_known_args()

one, two = measure(1), measure(2)
gain = speed(two) / speed(one)
print(f"1 rank: {speed(one):,.0f} steps/s; 2 ranks: {speed(two):,.0f}, {gain:.2f} x")
waiting, preempting = (
    speed(measure(4, *flags, straggler=True)) for flags in (["--ppo.preemption", "1"], [])
)
print(
    f"4 ranks, one {SLOWDOWN} x slower: {waiting:,.0f} steps/s without preemption, "
    f"{preempting:,.0f} with, {preempting / waiting:.2f} x"
)
_, seconds, weights = one
print(f"An update takes {seconds.mean():.2f} s, and a gradient has {4e-6 * weights:.2f} MB.")
for name, network in NETWORKS.items():
    gains = (f"{n} ranks {estimate(seconds, weights, n, *network):.1f} x" for n in (2, 8, 64))
    print(f"Estimate for {name}: {', '.join(gains)}")
