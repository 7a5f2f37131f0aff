"""What a PointNav task is: the agent's body and sensors, its actions, and how it is scored."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from habitat_ext.errors import DataError

GOAL = "pointgoal_with_gps_compass"
START_GOAL = "pointgoal"  # as it was at the episode's start
LAST_TURN = "last_turn"  # the radians that the last step really turned
MAX_RESOLUTION = 4096
SLACK_REWARD = -0.01
SUCCESS_REWARD = 2.5


class Primitive(IntEnum):
    STOP = 0
    FORWARD = 1
    LEFT = 2
    RIGHT = 3


# Each primitive as a continuous action: (forward, turn, stop).
AS_CONTINUOUS = np.array([(-1, 0, 1), (1, 0, -1), (-1, 1, -1), (-1, -1, -1)], np.float32)


@dataclass(frozen=True)
class Task:
    """The defaults are Habitat's standard protocol. Lengths are in metres, angles in degrees.

    Args:
        resolution: The images' side in pixels, or their height and width.
        sensors: The images to render.
        hfov: The horizontal field of view.
        camera_height: The camera's height above the navmesh.
        camera_tilt: Positive looks up.
        min_depth: The depth that reads as 0.
        max_depth: The depth that reads as 1.
        agent_radius: The body's radius.
        agent_height: The body's height.
        actions: Habitat's four, or (forward, turn, stop) in [-1, 1], where stop > 0 stops.
        forward_step: The longest move in one step.
        turn_angle: The largest turn in one step.
        sliding: Whether the agent slides along what it hits.
        sticky_walls: Whether, without sliding, a wall also stops a step that leads away from it, as
            in habitat-sim 0.3.4. Earlier releases let the agent go.
        success_distance: How near the goal the agent must stop, by geodesic.
        max_steps: The episode's time limit.
        reward: Habitat's reward for progress and success, or its success term alone.
        gps: Whether the goal sensor follows the agent, or tells only where the goal was at first.
        motion_noise: The multiplier of PyRobot's errors for a LoCoBot.
        rgb_noise: The standard deviation of Gaussian noise on colours from 0 to 1.
        depth_noise: The multiplier of the Redwood model's noise; 0 leaves the model out.
    """

    resolution: int | tuple[int, int] = 256
    sensors: tuple[Literal["rgb", "depth"], ...] = ("rgb", "depth")
    hfov: float = 90.0
    camera_height: float = 1.25
    camera_tilt: float = 0.0
    min_depth: float = 0.0
    max_depth: float = 10.0
    agent_radius: float = 0.1
    agent_height: float = 1.5
    actions: Literal["discrete", "continuous"] = "discrete"
    forward_step: float = 0.25
    turn_angle: float = 10.0
    sliding: bool = True
    sticky_walls: bool = True
    success_distance: float = 0.2
    max_steps: int = 500
    reward: Literal["dense", "success"] = "dense"
    gps: bool = True
    motion_noise: float = 0.0
    rgb_noise: float = 0.0
    depth_noise: float = 0.0

    def __post_init__(self) -> None:
        positive = "agent_radius", "agent_height", "forward_step", "turn_angle", "success_distance"
        noises = "motion_noise", "rgb_noise", "depth_noise"
        rules = {name: (0 < getattr(self, name) < math.inf, "positive") for name in positive}
        rules |= {name: (0 <= getattr(self, name) <= 10, "from 0 to 10") for name in noises}
        rules |= {
            "resolution": (
                all(1 <= side <= MAX_RESOLUTION for side in self.image_size),
                f"1 to {MAX_RESOLUTION} pixels",
            ),
            "sensors": (set(self.sensors) <= {"rgb", "depth"}, "a list out of rgb and depth"),
            "hfov": (0 < self.hfov < 180, "between 0 and 180 degrees"),
            "camera_height": (math.isfinite(self.camera_height), "finite"),
            "camera_tilt": (abs(self.camera_tilt) <= 90, "from -90 to 90 degrees"),
            "min_depth": (0 <= self.min_depth < self.max_depth, "from 0 to below max_depth"),
            "actions": (self.actions in ("discrete", "continuous"), "discrete or continuous"),
            "max_steps": (self.max_steps >= 1, "at least 1"),
            "reward": (self.reward in ("dense", "success"), "dense or success"),
        }
        for name, (holds, wanted) in rules.items():
            if not holds:
                raise DataError(f"The task's {name} must be {wanted}, not {getattr(self, name)!r}.")
        if self.motion_noise and self.actions != "discrete":
            raise DataError("PyRobot's motion noise exists for Habitat's four actions only.")

    @property
    def image_size(self) -> tuple[int, int]:
        """Height and width."""
        height, width = np.broadcast_to(self.resolution, 2).tolist()
        return height, width

    @property
    def focal_length(self) -> float:
        """In pixels."""
        return self.image_size[1] / 2 / math.tan(math.radians(self.hfov) / 2)

    @property
    def goal_sensors(self) -> tuple[str, ...]:
        """With noisy turns, the goal's distance and bearing do not tell how the agent moved."""
        if not self.gps:
            return (START_GOAL,)
        return (GOAL, LAST_TURN) if self.motion_noise else (GOAL,)

    def observation_space(self) -> spaces.Dict:
        farthest = np.finfo(np.float32).max
        goal = spaces.Box(*np.array([(0, -np.pi), (farthest, np.pi)], np.float32))
        known: dict[str, spaces.Space[Any]] = {
            "rgb": spaces.Box(0, 255, (*self.image_size, 3), np.uint8),
            "depth": spaces.Box(0, 1, (*self.image_size, 1), np.float32),
            GOAL: goal,
            START_GOAL: goal,
            LAST_TURN: spaces.Box(-2 * np.pi, 2 * np.pi, (1,), np.float32),
        }
        return spaces.Dict({name: known[name] for name in (*self.sensors, *self.goal_sensors)})

    def action_space(self) -> spaces.Space[Any]:
        if self.actions == "discrete":
            return spaces.Discrete(len(Primitive))
        return spaces.Box(-1, 1, (3,), np.float32)

    def encode(self, primitives: NDArray[Any]) -> NDArray[Any]:
        """Habitat's four actions as actions of this task."""
        return primitives if self.actions == "discrete" else AS_CONTINUOUS[primitives]

    def check(self, actions: NDArray[Any]) -> None:
        if self.actions == "continuous":
            if actions.shape[1:] != (3,) or not np.isfinite(actions).all():
                raise DataError(
                    f"An action is three finite numbers (forward, turn, stop), not {actions}."
                )
        elif actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() > Primitive.RIGHT:
            raise DataError(f"Actions are 0 stop, 1 forward, 2 left or 3 right, not {actions}.")

    def decode(self, actions: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.bool_]]:
        """A batch of actions as metres forward, radians to the left, and whether to stop."""
        if self.actions == "discrete":
            actions = AS_CONTINUOUS[actions]
        forward, turn, stop = actions.clip(-1, 1).astype(float).T
        going = stop <= 0
        metres = going * (forward + 1) / 2 * self.forward_step
        return metres, going * turn * math.radians(self.turn_angle), ~going


def point_goal(
    positions: NDArray[Any], headings: NDArray[Any] | float, goals: NDArray[Any]
) -> NDArray[Any]:
    """The goal's horizontal distance and its bearing, positive to the left."""
    x, _, z = (goals - positions).T
    bearing = (np.arctan2(-x, -z) - headings + np.pi) % (2 * np.pi) - np.pi
    return np.stack([np.hypot(x, z), bearing], 1, dtype=np.float32)


def path_efficiency(shortest: NDArray[Any], travelled: NDArray[Any]) -> NDArray[Any]:
    """The factor that makes SPL of success, and SoftSPL of progress."""
    return shortest / np.maximum(shortest, travelled)
