"""Ways to estimate a step's motion, on the same random walks through test houses.

The learned one is a small CNN on the reduced frames, which corrects the action's mean effect.
"""

import time
from argparse import ArgumentParser
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from habitat_ext.agent.frames import Reducer
from habitat_ext.agent.odometry import POSE, DeadReckoning, VisualOdometry
from habitat_ext.task import Primitive
from habitat_ext.vector_env import PointNavVectorEnv
from ipk.precision import has_bfloat16

WALK, WALKERS = 50, 8
ERROR_SCALE = 0.06  # metres or radians, so that the network's targets are of order one


def walks(split, steps):
    """Each step's action, observation and true motion. A walk's first has no action."""
    table = {"protocol": options.protocol, "redwood_table": options.redwood_table}
    env = PointNavVectorEnv(WALKERS, f"houses:{split}", **table)
    random = np.random.default_rng(0)
    for walk in range(steps // (WALK * WALKERS)):
        observation, info = env.reset(seed=walk)
        yield None, observation, None
        for _ in range(WALK):
            actions = random.choice([1, 2, 3], WALKERS, p=[0.6, 0.2, 0.2])
            actions[info["collided"]] = Primitive.LEFT + walk % 2
            before = true_pose(info)
            observation, *_, info = env.step(actions)
            yield actions, observation, between(before, true_pose(info))


def true_pose(info):
    return np.column_stack([-info["position"][:, [2, 0]], info["heading"]])


def between(before, after):
    ahead, left, turn = (after - before).T
    step = (ahead + 1j * left) * np.exp(-1j * before[:, 2])
    return np.stack([step.real, step.imag, turn], 1)


class Geometric:
    def __init__(self, odometry, hidden=()):
        self.odometry, self.hidden = odometry, hidden

    def __call__(self, observation, actions):
        before = self.odometry.initial_state(WALKERS) if actions is None else self.state
        shown = {name: each for name, each in observation.items() if name not in self.hidden}
        _, self.state = self.odometry.update(shown, before, actions)
        return between(before[POSE], self.state[POSE])


class Learned:
    def __init__(self, task):
        self.reduce, self.guess = Reducer(task), Geometric(DeadReckoning(task))
        layers, channels = [], 8
        for width, stride in (32, 2), (64, 2), (64, 1), (96, 2):
            layers += [nn.Conv2d(channels, width, 3, stride, 1), nn.BatchNorm2d(width), nn.ReLU()]
            channels = width
        head = nn.Flatten(), nn.LazyLinear(256), nn.ReLU(), nn.Linear(256, 3)
        self.network = nn.Sequential(*layers, *head)

    def inputs(self, observation, actions):
        """Both frames, the earlier one shifted by the expected turn, and the action."""
        frames = np.stack(
            list(map(self.reduce, observation["depth"], observation["rgb"], strict=True))
        )
        before, self.frames = getattr(self, "frames", None), frames
        if actions is None:
            return None
        shift = round(self.reduce.camera.focal * np.radians(30))
        shifts = np.array([0, 0, shift, -shift])[actions]
        before = np.stack([np.roll(*pair, axis=1) for pair in zip(before, shifts, strict=True)])
        action = np.eye(4)[actions, None, None] + np.zeros((*frames.shape[:3], 1))
        return torch.from_numpy(np.concatenate([before, frames, action], 3).clip(0, 3)).half()

    def predict(self, inputs):
        with torch.autocast("cpu", torch.bfloat16, has_bfloat16(inputs.device)):
            return self.network(inputs.permute(0, 3, 1, 2).float()).float()

    def fit(self, pairs, epochs):
        inputs, targets = [], []
        for actions, observation, truth in walks("train:64", pairs):
            seen, guess = self.inputs(observation, actions), self.guess(observation, actions)
            if actions is not None:
                inputs.append(seen)
                targets.append(torch.tensor((truth - guess) / ERROR_SCALE).float())
        inputs, targets = torch.cat(inputs), torch.cat(targets)
        self.predict(inputs[:2])
        batches = [rows for _ in range(epochs) for rows in torch.randperm(len(inputs)).split(64)]
        optimiser = torch.optim.AdamW(self.network.parameters())
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, len(batches))
        for rows in batches:
            seen, wanted = inputs[rows], targets[rows]
            if torch.rand(()) < 0.5:  # the mirrored world, in which left is right
                seen = seen.flip(2)[..., [0, 1, 2, 3, 4, 5, 7, 6]]
                wanted = wanted * torch.tensor([1, -1, -1])
            optimiser.zero_grad()
            (self.predict(seen) - wanted).abs().mean().backward()
            optimiser.step()
            schedule.step()
        self.network.eval().requires_grad_(False)
        return self

    def __call__(self, observation, actions):
        seen, guess = self.inputs(observation, actions), self.guess(observation, actions)
        return guess if seen is None else guess + ERROR_SCALE * self.predict(seen).numpy()


parser = ArgumentParser(description=__doc__)
parser.add_argument("--protocol", default="challenge2020")
parser.add_argument("--redwood-table")
parser.add_argument("--pairs", type=int, default=30_000, help="that the network trains on")
parser.add_argument("--epochs", type=int, default=10)
parser.add_argument("--steps", type=int, default=4000, help="that all are measured on")
options = parser.parse_args()
torch.manual_seed(0)

task = PointNavVectorEnv(protocol=options.protocol).task
start = time.process_time()
methods = {
    "dead reckoning": Geometric(DeadReckoning(task)),
    "learned": Learned(task).fit(options.pairs, options.epochs),
    "depth": Geometric(VisualOdometry(replace(task, sensors=("depth",)), False), hidden=["rgb"]),
    "RGB-D": Geometric(VisualOdometry(task, by_walls=False)),
    "RGB-D and walls": Geometric(VisualOdometry(task, by_walls=True)),
}
print(f"The network took {time.process_time() - start:.0f} s of CPU time, with its data.")
errors = {name: [] for name in methods}
for actions, observation, truth in walks("test", options.steps):
    for name, estimate in methods.items():
        motions = estimate(observation, actions)
        if actions is not None:
            errors[name].append(motions - truth)
print("method, mean cm a step, mean mrad a step, median mrad after a walk")
for name, steps in errors.items():
    ahead, left, turn = np.reshape(steps, (-1, WALK, WALKERS, 3)).transpose(3, 0, 1, 2)
    figures = np.hypot(ahead, left).mean() / 10, abs(turn).mean(), np.median(abs(turn.sum(1)))
    print(name, *(f"{1000 * figure:.2f}" for figure in figures), sep=", ")
