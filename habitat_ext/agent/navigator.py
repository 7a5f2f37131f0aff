"""The adapter between PointNav and a learner of vectors and (forward, turn) actions."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from habitat_ext.agent.motion import (
    LAST_GOAL,
    bearing_features,
    cartesian,
    displacement,
    executed,
    goal_features,
    no_motion,
    sensed_motion,
    slip,
)
from habitat_ext.agent.primitives import MOVES, draw_probabilities
from habitat_ext.agent.scan import STEP_HEIGHT, RangeScan, nearness
from habitat_ext.agent.sketch import SIDE, Sketch
from habitat_ext.agent.stopping import has_arrived
from habitat_ext.agent.surroundings import SECTORS, Obstacles, from_scan, nearest_by_sector
from habitat_ext.task import AS_CONTINUOUS, GOAL, Primitive, Task
from ipk.agent import Array, Observation, State
from ipk.errors import UsageError
from ipk.problem import Lottery, Mirror, Problem
from ipk.randomness import Streams
from ipk.replay import Transitions

RAYS = 32
# The learner is told how far it could walk in these directions, in degrees to either side.
FROM_HEADING = 10, 20, 30, 45, 60, 80, 100, 125, 155
FROM_GOAL = 20, 45, 90
BUMP = 0.02  # metres of slip that mean a collision
NOISY_BUMP = 0.22  # metres short, for each unit of motion noise: what noise alone rarely causes
TRACE_RATES = 0.15, 0.05  # of the running means of its turns, and of its progress
LONGEST_WALK, SHORT_OF_WALL = 1.2, 0.2  # metres, for the walks whose ends are looked up
INTO_WALL = 0.05  # so that the sketch blocks the obstacle's cell, not the one before it
OBSTACLES, TRACES, HEADING = "obstacles", "traces", "heading"
SKETCH = [f"sketch_{name}" for name in Sketch._fields]

# The vector: goal features (6), slip (2), last motion (2), traces (2), best bearing (3), detour
# (1), then three fans from left to right: the free distances about the heading and about the goal,
# and how much nearer the goal a walk in each direction would end.
_LOG_DISTANCE, _SLIP, _BEFORE_SCAN = 0, slice(6, 8), 16
_LEFTWARD = 4, 5, 7, 9, 10, 13, 14


@dataclass(frozen=True)
class NavigatorConfig:
    """How SAC, MBPO and IPK see PointNav.

    Args:
        sketch: Whether the way to the goal is judged on a grid of the obstacles seen so far,
            rather than as a straight line.
    """

    sketch: bool = True


def goal_potential(vectors: Tensor) -> Tensor:
    """Minus the straight-line distance. The geodesic is not the agent's to know."""
    return -vectors[:, _LOG_DISTANCE].expm1()


def action_error(steps: Transitions) -> Tensor:
    """By the goal sensor: how far each move fell short, and how far it strayed from its heading."""
    short, sideways = steps.next_state[:, _SLIP].unbind(1)
    return torch.stack([-short, sideways / 2], 1)


def _best_bearing(approach: Tensor, bearings: Tensor) -> Tensor:
    weights = (10 * approach).softmax(1)
    best = (weights * bearings.sin()).sum(1).atan2((weights * bearings.cos()).sum(1))
    return bearing_features(best)


def _to_either_side(degrees: tuple[int, ...]) -> Tensor:
    return torch.tensor([*degrees[::-1], 0, *(-angle for angle in degrees)]).float().deg2rad()


def _left_for_right(*fans: int) -> Mirror:
    first, *rest = torch.arange(_BEFORE_SCAN + sum(fans)).split([_BEFORE_SCAN, *fans])
    order = torch.cat([first, *(fan.flip(0) for fan in rest)])
    signs = torch.ones(len(order)).index_fill(0, torch.tensor(_LEFTWARD), -1)
    return Mirror(order, signs, torch.tensor([1.0, -1.0]))


class Navigator:
    """It stops by the stop rule, and on Habitat's four actions draws one by the learner's."""

    def __init__(self, task: Task, config: NavigatorConfig) -> None:
        if "depth" not in task.sensors:
            raise UsageError("SAC, MBPO and IPK take their range scan from the depth sensor.")
        self.task, self._sketches = task, config.sketch
        self._scan = RangeScan(task, RAYS, [(STEP_HEIGHT, task.agent_height)])
        self._step_size = torch.tensor([task.forward_step, np.radians(task.turn_angle)]).float()
        self._from_heading, self._from_goal = map(_to_either_side, (FROM_HEADING, FROM_GOAL))
        is_drawn = task.actions == "discrete"
        lottery = Lottery(torch.from_numpy(MOVES), draw_probabilities) if is_drawn else None
        mirror = _left_for_right(
            len(self._from_heading), len(self._from_goal), len(self._from_heading)
        )
        self.problem = Problem(
            len(mirror.order),
            2,
            score="success",
            action_error=action_error,
            potential=goal_potential,
            lottery=lottery,
            mirror=mirror,
            action_names=("forward", "turn"),
        )

    def initial_state(self, count: int) -> State:
        shapes = {OBSTACLES: (2, SECTORS), TRACES: (2,), HEADING: (1,)}
        shapes |= dict(zip(SKETCH, [(2,), (SIDE, SIDE), (SIDE, SIDE)], strict=True))
        zeros = {name: np.zeros((count, *shape), np.float32) for name, shape in shapes.items()}
        return no_motion(count) | zeros

    def perceive(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        goal, last_goal, traces = map(
            torch.from_numpy, (observation[GOAL], state[LAST_GOAL], state[TRACES])
        )
        motion = sensed_motion(observation | state)
        slipped = slip(goal, last_goal, motion)
        scan = self._scan(self._scan.metres(torch.from_numpy(observation["depth"])))[:, 0]
        known = Obstacles(*torch.from_numpy(state[OBSTACLES]).unbind(1))
        obstacles = nearest_by_sector(
            from_scan(scan, self._scan.slopes),
            known.after(displacement(goal, last_goal, motion), motion[:, 1]),
            self._bumped_into(slipped, motion),
        )
        progress = (last_goal[:, 0] - goal[:, 0]) * motion[:, 0].sign()
        recent = torch.stack([motion[:, 1], progress], 1) / self._step_size.flip(0)
        traces = traces.lerp(2 * recent, torch.tensor(TRACE_RATES))

        heading = torch.from_numpy(state[HEADING]) + motion[:, 1:]
        position = -cartesian(goal[:, :1], goal[:, 1:] + heading)
        sketch = Sketch(*(torch.from_numpy(state[name]) for name in SKETCH)).centred_on(position)
        if self._sketches:
            points = position + cartesian(obstacles.metres + INTO_WALL, obstacles.bearing + heading)
            sketch = sketch.with_obstacles(points, position).relaxed()

        around = self._from_heading.expand(len(goal), -1)
        headings = torch.cat([around, goal[:, 1:] + self._from_goal], 1)
        free = obstacles.free_distances(headings, self.task.agent_radius)
        longest = goal[:, :1].clamp(SHORT_OF_WALL, LONGEST_WALK)
        walks = (free[:, : around.shape[1]] - SHORT_OF_WALL).relu().minimum(longest)
        to_go = sketch.to_go(position + cartesian(walks, around + heading))
        from_here = (walks + to_go).amin(1, keepdim=True)
        approach = ((from_here - to_go) / longest).clamp(-1, 1)
        parts = (
            goal_features(goal, self.task.success_distance),
            slipped * (2 / self.task.forward_step),
            motion / self._step_size,
            traces,
            _best_bearing(approach, around),
            (from_here - goal[:, :1]).relu().log1p(),
            3 * nearness(free) - 1,
            approach,
        )
        kept = {OBSTACLES: torch.stack(obstacles, 1), TRACES: traces, HEADING: heading}
        kept |= dict(zip(SKETCH, sketch, strict=True))
        return torch.cat(parts, 1).numpy(), state | {name: kept[name].numpy() for name in kept}

    def _bumped_into(self, slipped: Tensor, motion: Tensor) -> Obstacles:
        """What stopped the last move lies in the direction in which the move fell short."""
        short, sideways = slipped[:, None].unbind(2)
        bumped = (short.hypot(sideways) > BUMP) & (short > NOISY_BUMP * self.task.motion_noise)
        near = bumped / (1 + self.task.agent_radius)
        return Obstacles(near, (-sideways).atan2(short) - motion[:, 1:])

    def actuate(
        self, action: Array, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        odds = draw_probabilities(torch.from_numpy(action)).numpy()
        arrived = has_arrived(self.task, observation)
        is_discrete = self.task.actions == "discrete"
        moves = random.choose(odds) if is_discrete else odds.argmax(1)
        primitives = np.where(arrived, Primitive.STOP, moves + Primitive.FORWARD)
        stop = np.where(arrived, 1, -1).astype(np.float32)
        actions = primitives if is_discrete else np.column_stack([action, stop])
        return actions, state | executed(self.task, observation, primitives, actions)

    def normalise(self, env_action: Array) -> Array:
        if self.task.actions == "continuous":
            return env_action[:, :2].clip(-1, 1)
        return AS_CONTINUOUS[env_action, :2]
