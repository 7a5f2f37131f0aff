"""Rates of work, after a warm-up."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ipk_lab.run_folder import read_metrics


def their_environment():
    """Without our setting for OpenMP, which trades a little speed for sharing a machine."""
    return {name: value for name, value in os.environ.items() if name != "GOMP_SPINCOUNT"}


def rate(step, seconds, warm_up=20):
    """Calls a second."""
    for _ in range(warm_up):
        step()
    start, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        step()
        calls += 1
    return calls / elapsed


def training_rate(preset, steps, warm_up, settings):
    """Steps a second in `ipk train`, after the first `warm_up`."""
    flags = [f"--{name}={value}" for name, value in settings.items()]
    flags += [f"--steps={warm_up + steps}", f"--log-every={warm_up}"]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "ipk_lab", "train", preset, "--out", folder, *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        first, *_, last = read_metrics(Path(folder))
    return (last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"])
