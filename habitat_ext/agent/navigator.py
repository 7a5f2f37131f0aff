"""The adapter between PointNav and a learner of vectors and (forward, turn) actions."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from habitat_ext.agent.motion import (
    LAST_GOAL,
    LAST_MOTION,
    executed,
    goal_features,
    no_motion,
    slip,
)
from habitat_ext.agent.primitives import MOVES, draw_probabilities
from habitat_ext.agent.scan import STEP_HEIGHT, RangeScan
from habitat_ext.agent.stopping import has_arrived
from habitat_ext.task import AS_CONTINUOUS, GOAL, Primitive, Task
from ipk.agent import Array, Observation, State
from ipk.errors import UsageError, require_positive
from ipk.problem import Lottery, Problem
from ipk.randomness import Streams
from ipk.replay import Transitions

# The vector: goal features (6), slip (2), last motion (2), then the scan.
_LOG_DISTANCE, _SLIP, _BEFORE_SCAN = 0, slice(6, 8), 10


@dataclass(frozen=True)
class NavigatorConfig:
    """How SAC, MBPO and IPK see PointNav.

    Args:
        rays: Directions in the range scan.
        store_drawn: On Habitat's four actions, learn from the primitive that was drawn rather
            than from the continuous action that set its odds.
    """

    rays: int = 16
    store_drawn: bool = True

    def __post_init__(self) -> None:
        require_positive(self, "rays")


def goal_potential(vectors: Tensor) -> Tensor:
    """Minus the straight-line distance. The geodesic is not the agent's to know."""
    return -vectors[:, _LOG_DISTANCE].expm1()


def action_error(steps: Transitions) -> Tensor:
    """By the goal sensor: how far each move fell short, and how far it strayed from its heading."""
    short, sideways = steps.next_state[:, _SLIP].unbind(1)
    return torch.stack([-short, sideways / 2], 1)


class Navigator:
    """It stops by the stop rule, and on Habitat's four actions draws one by the learner's."""

    def __init__(self, task: Task, config: NavigatorConfig) -> None:
        if "depth" not in task.sensors:
            raise UsageError("SAC, MBPO and IPK take their range scan from the depth sensor.")
        self.task = task
        self._scan = RangeScan(task, config.rays, [(STEP_HEIGHT, task.agent_height)])
        self._step_size = np.array([task.forward_step, np.radians(task.turn_angle)], np.float32)
        is_drawn = task.actions == "discrete" and config.store_drawn
        lottery = Lottery(torch.from_numpy(MOVES), draw_probabilities) if is_drawn else None
        self.problem = Problem(
            _BEFORE_SCAN + config.rays, 2, "success", action_error, goal_potential, lottery
        )

    def initial_state(self, count: int) -> State:
        return no_motion(count)

    def perceive(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        goal, depth = torch.from_numpy(observation[GOAL]), torch.from_numpy(observation["depth"])
        slipped = slip(
            goal, torch.from_numpy(state[LAST_GOAL]), torch.from_numpy(state[LAST_MOTION])
        )
        parts = (
            goal_features(goal, self.task.success_distance).numpy(),
            slipped.numpy() * (2 / self.task.forward_step),
            state[LAST_MOTION] / self._step_size,
            3 * self._scan(self._scan.metres(depth))[:, 0].numpy() - 1,
        )
        return np.concatenate(parts, 1), state

    def actuate(
        self, action: Array, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        odds, arrived = (
            draw_probabilities(torch.from_numpy(action)).numpy(),
            has_arrived(self.task, observation),
        )
        is_discrete = self.task.actions == "discrete"
        moves = random.choose(odds) if is_discrete else odds.argmax(1)
        primitives = np.where(arrived, Primitive.STOP, moves + Primitive.FORWARD)
        actions = (
            primitives
            if is_discrete
            else np.column_stack([action, np.where(arrived, 1, -1).astype(np.float32)])
        )
        return actions, state | executed(self.task, observation, primitives, actions)

    def normalise(self, env_action: Array) -> Array:
        if self.task.actions == "continuous":
            return env_action[:, :2].clip(-1, 1)
        return AS_CONTINUOUS[env_action, :2]
