"""What tracking is: the robot, what it perceives, and how it is rewarded."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from ipk.agent import Array
from ipk.errors import UsageError

STEP = 0.2  # seconds
LENGTH, WIDTH = 0.76, 0.52
RADIUS = math.hypot(LENGTH, WIDTH) / 2  # of the disc that covers it, by which it collides
REFERENCE_SPEED = 0.3
TOP_SPEEDS = np.array([0.4, math.pi / 3])  # m/s and rad/s, either way
TOP_ACCELERATIONS = np.array([1.8, 0.8])  # an action is a share of these
PREVIEW_GAP = 0.2
PREVIEW = np.arange(13) * PREVIEW_GAP  # metres along the path, from the nearest point
OBSTACLES, SENSOR_RANGE = 2, 4.0  # one stands and one moves
LOST_AT = 3.0  # metres from the path
COLLISION_PENALTY = 5.0

# Standard deviations, in metres, radians and seconds.
ACTUATION_NOISE = np.array([0.02, 0.02])  # of the speed and the turn rate
POSE_NOISE = np.array([0.01, 0.01, 0.01])
OBSTACLE_NOISE = 0.02  # of position and velocity


class Robot(NamedTuple):
    """The entries of the observation `robot`."""

    offset: Any  # to the left of the path
    angle: Any  # to the left of the path's direction
    speed: Any
    turn_rate: Any


class Obstacle(NamedTuple):
    """A row of the observation `obstacles`, in the robot's frame: x ahead and y to the left."""

    present: Any
    x: Any
    y: Any
    speed_x: Any
    speed_y: Any
    radius: Any


@dataclass(frozen=True)
class TrackingTask:
    """Path tracking among obstacles.

    Args:
        paths: Each episode draws one: straight, curved, or a CSV file of x and y in metres.
        obstacles: Whether a standing and a moving obstacle are in the way.
        noise: Whether the wheels, the localisation and the perception of obstacles are noisy.
    """

    paths: tuple[str, ...] = ("straight", "curved")
    obstacles: bool = True
    noise: bool = True

    def __post_init__(self) -> None:
        if not self.paths or isinstance(self.paths, str):
            raise UsageError("paths must list straight, curved or CSV files.")

    def observation_space(self) -> spaces.Dict:
        shapes = {
            "robot": (len(Robot._fields),),
            "path": (len(PREVIEW), 4),  # x, y and direction in the robot's frame, and curvature
            "obstacles": (OBSTACLES, len(Obstacle._fields)),
        }
        return spaces.Dict({name: spaces.Box(-1e4, 1e4, shape) for name, shape in shapes.items()})

    def action_space(self) -> spaces.Box:
        return spaces.Box(-1, 1, (2,))


def tracking_reward(robot: Robot, action: Array) -> Array:
    """For holding the path at the reference speed. It is the same for every style.

    Standing still earns 0, so no crash can pay by ending the episode. Backing up costs what going
    forward earns, so rocking in front of an obstacle cannot pay either.
    """
    on_path = 0.3 * np.exp(-abs(robot.offset) / 0.05) + 0.7 * np.exp(-abs(robot.offset) / 0.8)
    along = robot.speed * np.cos(robot.angle)
    on_time = np.minimum(along / REFERENCE_SPEED, 3 - 2 * along / REFERENCE_SPEED)
    return 0.1 * np.minimum(on_time, on_time * on_path * (1 - 0.1 * np.mean(action**2, 1)))


def wrapped(angle: Array) -> Array:
    return (angle + math.pi) % (2 * math.pi) - math.pi
