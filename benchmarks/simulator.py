"""Steps a second through gymnasium.make_vec, with resets and geodesics, under random actions."""

import time
from argparse import ArgumentParser

import gymnasium
import numpy as np

ACTION_ODDS = 0.01, 0.59, 0.2, 0.2  # an episode lasts 100 steps on average
WARM_UP_STEPS = 20

parser = ArgumentParser(description=__doc__)
parser.add_argument("--episodes", default="houses:val")
parser.add_argument("--scenes", default="data/scene_datasets")
parser.add_argument("--only-scenes", nargs="+")
parser.add_argument("--resolution", type=int, default=64)
parser.add_argument("--num-envs", type=int, default=64)
parser.add_argument("--backend", default="builtin")
parser.add_argument("--seconds", type=float, default=10)
options = vars(parser.parse_args())
seconds = options.pop("seconds")

envs = gymnasium.make_vec("habitat_ext:PointNav-v0", **options)
envs.reset(seed=0)
random = np.random.default_rng(0)


def step() -> None:
    envs.step(random.choice(len(ACTION_ODDS), envs.num_envs, p=ACTION_ODDS))


for _ in range(WARM_UP_STEPS):
    step()
start, steps = time.perf_counter(), 0
while (elapsed := time.perf_counter() - start) < seconds:
    step()
    steps += envs.num_envs
print(f"{steps / elapsed:,.0f} steps a second")
envs.close()
