"""A learner's state in tracking."""

import torch
from torch import Tensor

from driving.tracking.task import (
    RADIUS,
    REFERENCE_SPEED,
    STEP,
    TOP_ACCELERATIONS,
    TOP_SPEEDS,
    Obstacle,
    Robot,
)
from ipk.graphs import beside
from ipk.problem import Mirror

CURVATURES_AT = [0, 2, 5]  # points of the preview
LOOKAHEAD_SECONDS, DRIFT_SECONDS = 6.0, 1.5
_SPEED_UNIT, _TURN_UNIT = 0.2, 0.5
_CHANGES, _TOP_SPEEDS = (
    torch.tensor(STEP * TOP_ACCELERATIONS).float(),
    torch.tensor(TOP_SPEEDS).float(),
)
_ROBOT_SIGNS = -1, -1, -1, -1, 1, -1, -1, -1, 1, *[-1] * len(CURVATURES_AT), -1
_OBSTACLE_SIGNS = 1, 1, 1, -1, 1, -1, 1, -1, 1


def closest_approach(
    obstacles: Obstacle, our_speed: Tensor | float
) -> tuple[Tensor, Tensor, Tensor]:
    """If all hold their courses: when each comes closest, and where it is then."""
    closing_x, closing_y = obstacles.speed_x - our_speed, obstacles.speed_y
    when = -(obstacles.x * closing_x + obstacles.y * closing_y) / (
        closing_x**2 + closing_y**2 + 1e-3
    )
    when = when.clamp(0.0, LOOKAHEAD_SECONDS)  # the ONNX exporter fails on an int and a float
    return when, obstacles.x + when * closing_x, obstacles.y + when * closing_y


def features(seen: dict[str, Tensor]) -> Tensor:
    """The errors come on two scales, since centimetres matter on the path and metres off it."""
    robot, obstacles = Robot(*seen["robot"].split(1, 1)), Obstacle(*seen["obstacles"].unbind(2))
    curvatures = seen["path"][:, CURVATURES_AT, 3].clamp(-1.5, 1.5)
    parts = (
        robot.offset,
        (robot.offset / 0.08).tanh(),
        robot.angle,
        (robot.angle / 0.15).tanh(),
        *_motion(robot, curvatures[:, :1]),
        curvatures,
        seen["path"][:, -1:, 1] / 2,
    )
    distance = (obstacles.x**2 + obstacles.y**2 + 1e-6).sqrt()
    clearance = (distance - obstacles.radius - RADIUS).relu()
    near = (-clearance / 1.2).exp() * obstacles.present
    _, then_x, then_y = closest_approach(obstacles, REFERENCE_SPEED)
    miss = (then_x**2 + then_y**2 + 1e-6).sqrt() - obstacles.radius - RADIUS
    each = (
        obstacles.present,
        (-clearance / 0.25).exp(),
        obstacles.x / distance,
        obstacles.y / distance,
        4 * obstacles.speed_x,
        4 * obstacles.speed_y,
        (-miss / 0.5).sigmoid(),
        then_y.tanh(),
        then_x.tanh(),
    )
    return torch.cat([*parts, *(2 * near * part for part in each)], 1)


def _motion(robot: Robot, curvature: Tensor) -> tuple[Tensor, ...]:
    """With the offset that it leads to, without which small offsets go uncorrected."""
    beyond_the_curve = robot.turn_rate - robot.speed * curvature
    heading = robot.angle + beyond_the_curve * DRIFT_SECONDS / 2
    drift = ((robot.offset + robot.speed * DRIFT_SECONDS * heading) / 0.1).tanh()
    speed, turn_rate = (robot.speed - REFERENCE_SPEED) / _SPEED_UNIT, robot.turn_rate / _TURN_UNIT
    return speed, turn_rate, (8 * beyond_the_curve).tanh(), drift, drift.abs()


def afterstate(state: Tensor, action: Tensor) -> Tensor:
    """An action matters by the speeds that it leads to, and by its effort."""
    place, rest = state[:, :4], state[:, 9:]
    offset, _, angle, _, speed, turn_rate = state[:, :6].split(1, 1)
    speeds = torch.cat([speed * _SPEED_UNIT + REFERENCE_SPEED, turn_rate * _TURN_UNIT], 1)
    speeds, top = speeds + action * beside(_CHANGES, state), beside(_TOP_SPEEDS, state)
    robot = Robot(offset, angle, *speeds.clamp(-top, top).split(1, 1))
    return torch.cat([place, *_motion(robot, rest[:, :1]), rest, action**2], 1)


def mirror(obstacles: int) -> Mirror:
    signs = torch.cat(
        [torch.tensor(_ROBOT_SIGNS), torch.tensor(_OBSTACLE_SIGNS).repeat_interleave(obstacles)]
    )
    return Mirror(
        torch.arange(len(signs)), signs.float(), torch.tensor([1.0, -1.0]), is_strict=True
    )
