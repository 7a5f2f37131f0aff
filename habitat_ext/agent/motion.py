"""What an agent remembers of its last step, and what the goal sensor reveals about it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from habitat_ext.task import GOAL, LAST_TURN, Task
from ipk.agent import Array, Observation, State

# Entries of the state. Whoever executes an action writes them, so a prior learns what was done.
LAST_PRIMITIVE = "last_primitive"  # its number + 1, or 0 at an episode's start
LAST_MOTION = "last_motion"  # the metres and radians that were intended
LAST_GOAL = "last_goal"


def no_motion(count: int) -> State:
    pair = np.zeros((count, 2), np.float32)
    return {LAST_PRIMITIVE: np.zeros(count, np.int64), LAST_MOTION: pair, LAST_GOAL: pair.copy()}


def executed(task: Task, observation: Observation, primitives: Array, actions: Array) -> State:
    """The record of a step. For continuous actions, `primitives` are the nearest of the four."""
    motion = np.stack(task.decode(actions)[:2], 1, dtype=np.float32)
    return {LAST_PRIMITIVE: primitives + 1, LAST_MOTION: motion, LAST_GOAL: observation[GOAL]}


def sensed_motion(inputs: Mapping[str, Any]) -> Tensor:
    """From an observation and the state: the last motion, with the turn that really came of it."""
    motion = torch.as_tensor(inputs[LAST_MOTION])
    if LAST_TURN not in inputs:
        return motion
    return torch.cat([motion[:, :1], torch.as_tensor(inputs[LAST_TURN])], 1)


def displacement(goal: Tensor, last_goal: Tensor, last_motion: Tensor) -> Tensor:
    """The metres ahead and to the left that the last step really made, before its turn."""
    metres, radians = last_motion.unbind(1)
    now = cartesian(goal[:, 0], goal[:, 1] + radians)
    return (cartesian(last_goal[:, 0], last_goal[:, 1]) - now) * metres.sign()[:, None]


def slip(goal: Tensor, last_goal: Tensor, last_motion: Tensor) -> Tensor:
    """How far the agent fell short of its last step, and how far it slid to the left, in metres.

    It is zero at an episode's start and, where motion has no noise, unless the agent hit something.
    """
    ahead, left = displacement(goal, last_goal, last_motion).unbind(1)
    return torch.stack([last_motion[:, 0] - ahead, left], 1)


def goal_features(goal: Tensor, success_distance: float) -> Tensor:
    """The goal's distance on three scales and its bearing in three forms, each of order one."""
    distance, bearing = goal.unbind(1)
    arrival = torch.tanh(2 * (1 - distance / success_distance))
    scales = distance.log1p(), (-distance).exp(), arrival
    return torch.cat([torch.stack(scales, 1), bearing_features(bearing)], 1)


def bearing_features(bearing: Tensor) -> Tensor:
    return torch.stack([bearing.cos(), bearing.sin(), torch.tanh(bearing * 6 / math.pi)], 1)


def cartesian(distance: Tensor, bearing: Tensor) -> Tensor:
    return torch.stack([distance * bearing.cos(), distance * bearing.sin()], -1)
