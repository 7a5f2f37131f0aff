"""Rates on one GPU: `python -m benchmarks.gpu --out FILE [WORK...]`."""

import math
from argparse import ArgumentParser
from pathlib import Path
from unittest.mock import patch

import gymnasium
import numpy as np
import torch

from benchmarks.work.off_policy import our_learner
from benchmarks.work.simulation import ODDS
from benchmarks.work.timing import rate, training_rate
from ipk_lab.scoring import write_table

HOUSES = "houses:train:32"
ENVS, ROLLOUT = 1024, 32


def steps():
    for resolution in 64, 256:
        for backend in "builtin", "cuda":
            name = f"RGB-D steps, {resolution}, {backend}"
            yield name, _steps(resolution=resolution, backend=backend, tensors=backend == "cuda")


def _steps(**settings):
    envs = gymnasium.make_vec("habitat_ext:PointNav-v0", ENVS, episodes=HOUSES, **settings)
    envs.reset(seed=0)
    random = np.random.default_rng(0)

    def step():
        envs.step(random.choice(4, ENVS, p=ODDS))
        torch.cuda.synchronize()

    return ENVS * rate(step, 2, warm_up=5)


def ddppo():
    """The paper's 2 epochs of 2 minibatches, timed once episodes have a usual length."""
    for encoder in "compact", "resnet18", "resnet50":
        settings = {"device": "cuda", "backend": "cuda", "workers": 1, "episodes": HOUSES}
        settings |= {"num_envs": ENVS, "network.encoder": encoder}
        span = 10 * ENVS * ROLLOUT
        yield f"DD-PPO steps, {encoder}", training_rate("pointnav/ddppo", span, span, settings)


def updates():
    for preset in "gym/sac", "gym/ddqn":
        for name, warm_up in ("graphs", 3), ("no graphs", math.inf):
            with patch("ipk.graphs.WARM_UP_CALLS", warm_up):
                update = our_learner(preset, {"device": "cuda"}).update
                yield f"{preset} updates, {name}", rate(update, 2)


if __name__ == "__main__":
    works = {work.__name__: work for work in (steps, ddppo, updates)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", default=works, help=f"of {', '.join(works)}")
    parser.add_argument("--out", type=Path, required=True, help="a CSV file of rates a second")
    options, rows = parser.parse_args(), []
    for kind in options.work:
        for work, speed in works[kind]():
            rows.append({"work": work, "rate": round(speed), "gpu": torch.cuda.get_device_name()})
            print(*rows[-1].values(), sep="; ", flush=True)
            write_table(options.out, rows)
