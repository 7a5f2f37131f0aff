"""Our speed beside each peer's, in one run: `python -m benchmarks.peers --out FILE [WORK...]`.

The peers are your own installs, and a missing one is reported. Each side runs in a new process.
"""

import os
import tempfile
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import torch

from benchmarks.made_up_mp3d import write_scan
from benchmarks.work import off_policy, ppo, simulation, traffic
from benchmarks.work.timing import their_environment
from ipk.precision import has_bfloat16
from ipk_lab.scoring import write_table


def simulations(scene, data, seconds):
    for side in 64, 256:
        work = data, side, seconds
        theirs = partial(simulation.habitat_lab, *work, 2)
        yield f"RGB-D steps, {side}, {scene}", partial(simulation.ours, *work), "habitat", theirs


def steps(options):
    yield from simulations(options.only_scene, options.data, options.seconds)
    for side in 64, 256:
        work = options.data, side, options.seconds
        theirs = partial(simulation.habitat_lab, *work, 1)
        yield f"One environment, {side}", partial(simulation.ours_alone, *work), "habitat", theirs


def scan(options):
    with tempfile.TemporaryDirectory() as folder:
        yield from simulations("scan-like", write_scan(Path(folder)), options.seconds)


def ddppo(options):
    for design in ("resnet18", 64, 4), ("resnet50", 256, 1):
        ours, theirs = (
            partial(f, options.data, *design) for f in (ppo.ours, ppo.habitat_baselines)
        )
        yield f"DD-PPO steps, {design[0]} at {design[1]}", ours, "habitat_baselines", theirs


def updates(options):
    learners = {
        "SAC": (off_policy.our_sac, off_policy.sb3_sac),
        "DQN": (off_policy.our_dqn, off_policy.sb3_dqn),
    }
    for name, sides in learners.items():
        for width in 64, 256:
            ours, theirs = (partial(side, width, options.seconds) for side in sides)
            yield f"{name} updates, 2 x {width}", ours, "stable_baselines3", theirs


def mbpo(options):
    sides = (partial(f, options.seconds) for f in (off_policy.our_mbpo, off_policy.mbrl_lib))
    yield "MBPO updates", next(sides), "mbrl", next(sides)


def junction(options):
    sides = (partial(f, options.seconds) for f in (traffic.ours, traffic.highway_env))
    yield "Simulated seconds at a junction", next(sides), "highway_env", next(sides)


WORK = {work.__name__: work for work in (steps, scan, ddppo, updates, mbpo, junction)}
LEARNING = "ddppo", "updates", "mbpo"


def measured(side):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(side).result()


def compared(kind, name, ours, peer, theirs):
    with patch.dict(os.environ, their_environment(), clear=True):
        their_rate = measured(theirs) if find_spec(peer) else None
    precisions = {"float32": partial(ours, mixed=False) if kind in LEARNING else ours}
    if kind in LEARNING and has_bfloat16(torch.device("cpu")):
        precisions["bfloat16"] = partial(ours, mixed=True)
    for precision, side in precisions.items():
        our_rate = measured(side)
        yield {"work": name, "precision": precision, "ours": round(our_rate, 1), "peer": peer} | (
            {"theirs": round(their_rate, 1), "ratio": round(our_rate / their_rate, 2)}
            if their_rate
            else {"theirs": "not installed", "ratio": ""}
        )


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", help=f"of {', '.join(WORK)}; by default all")
    parser.add_argument("--out", type=Path, required=True, help="a CSV file of rates a second")
    parser.add_argument("--episodes", type=Path, help="for steps and ddppo, sharded by scene")
    parser.add_argument("--scenes", type=Path, default=Path("data/scene_datasets"))
    parser.add_argument("--only-scene", default="small_house")
    parser.add_argument("--seconds", type=float, default=8, help="of each measurement")
    options = parser.parse_args()
    kinds = options.work or list(WORK)
    if unknown := set(kinds) - set(WORK):
        parser.error(f"there is no work named {', '.join(unknown)}")
    if {"steps", "ddppo"} & set(kinds) and not options.episodes:
        parser.error("steps and ddppo need --episodes")
    files = {
        name: str(Path(vars(options)[name] or "").resolve()) for name in ("episodes", "scenes")
    }
    options.data = files | {"only_scenes": [options.only_scene]}
    os.environ |= {"HABITAT_SIM_LOG": "quiet", "MAGNUM_LOG": "quiet"}
    rows = []
    for kind in kinds:
        for sides in WORK[kind](options):
            for row in compared(kind, *sides):
                print(*row.values(), sep="; ", flush=True)
                rows.append(row)
                write_table(options.out, rows)
