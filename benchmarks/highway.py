"""Stable-Baselines3's DQN on highway-env's intersection, beside the study `highway`.

Give the folder of `ipk ablate highway`. Finished seeds are kept there, and not run again.
"""

from argparse import ArgumentParser
from pathlib import Path

import gymnasium
import numpy as np
import torch
from stable_baselines3 import DQN

from ipk_lab.config import Config
from ipk_lab.domain import domain_of
from ipk_lab.intervals import interval
from ipk_lab.options import parse
from ipk_lab.presets import read_preset
from ipk_lab.scoring import play, read_table, write_table

SETTINGS = {
    "policy_kwargs": {"net_arch": [256, 256]},
    "learning_rate": 5e-4,
    "buffer_size": 15_000,
    "learning_starts": 200,
    "batch_size": 32,
    "gamma": 0.8,
    "train_freq": 1,
    "target_update_interval": 50,
}
OURS, THEIRS = "Double DQN", "Stable-Baselines3 DQN"


class Greedy:
    def __init__(self, model):
        self.model = model

    def initial_state(self, count):
        return {}

    def act(self, observation, state, random):
        return self.model.predict(observation, deterministic=True)[0], state


def episodes_file(arm, seed):
    return options.folder / arm / f"seed_{seed}/eval/episodes.csv"


def run_theirs(seed):
    config = parse(Config, read_preset("gym/ddqn_highway"))
    model = DQN("MlpPolicy", gymnasium.make(config.env), seed=seed, device="cpu", **SETTINGS)
    model.learn(config.steps)
    domain = domain_of(config)
    env = domain.make_env(1)
    rows = play(Greedy(model), domain, env, domain.trials(env, options.count, seed))
    write_table(episodes_file(THEIRS, seed), rows)


def returns(arm):
    tables = [read_table(episodes_file(arm, seed)) for seed in options.seeds]
    return np.array([[float(row["return"]) for row in table] for table in tables])


parser = ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
parser.add_argument("--count", type=int, default=1000, help="as in the study")
options = parser.parse_args()
torch.set_num_threads(1)

for seed in options.seeds:
    if not episodes_file(THEIRS, seed).exists():
        run_theirs(seed)
ours, theirs = returns(OURS), returns(THEIRS)
table = [
    {"arm": arm, "episodes": values.shape[1], "return": values.mean()}
    | dict(zip(("return_low", "return_high"), interval(values), strict=True))
    | {f"seed_{seed}": mean for seed, mean in zip(options.seeds, values.mean(1), strict=True)}
    for arm, values in {OURS: ours, THEIRS: theirs, "difference": ours - theirs}.items()
]
write_table(options.folder / "comparison.csv", table)
print((options.folder / "comparison.csv").read_text())
