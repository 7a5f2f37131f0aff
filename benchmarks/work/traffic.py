"""Seconds of a junction's episodes simulated in a second, under random actions.

Resets take time, and the traffic that they run before an episode does not count.
"""

import gymnasium

from benchmarks.work.timing import rate
from driving.left_turn.task import DECISION_SECONDS


def ours(seconds):
    return DECISION_SECONDS * _decisions(gymnasium.make("driving:LeftTurn-v0"), seconds)


def highway_env(seconds):
    env = gymnasium.make("highway_env:intersection-v0")
    return _decisions(env, seconds) / env.unwrapped.config["policy_frequency"]


def _decisions(env, seconds):
    env.reset(seed=0)
    env.action_space.seed(0)
    return rate(lambda: any(env.step(env.action_space.sample())[2:4]) and env.reset(), seconds)
