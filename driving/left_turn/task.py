"""What the left turn is: the car, what it perceives, and how it is rewarded."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from gymnasium import spaces

from ipk.errors import UsageError, require_positive

JunctionName = Literal["four_way", "t", "multi_lane", "signalled", "skewed", "town"]
Density = Literal["low", "medium", "high"]

TICK, TICKS_A_DECISION = 0.25, 2  # seconds of one SUMO step
DECISION_SECONDS = TICK * TICKS_A_DECISION
LENGTH, WIDTH = 4.5, 1.8
MOST_ACCELERATION, MOST_BRAKING = 2.5, 4.0
LEVELS = 5  # of the discrete action, from full braking to full acceleration
PAST_EXIT = 5.0  # metres at which a turn is complete
SENSOR_RANGE, MOST_CONFLICTS = 90.0, 8

COMPLETION_REWARD, COLLISION_PENALTY, VIOLATION_PENALTY = 1.0, 5.0, 1.0
PENALTY_A_SECOND, PENALTY_A_FORCED_MPS, PENALTY_A_JERK = 0.04, 0.12, 0.001


class Ego(NamedTuple):
    """The entries of the observation `ego`. Distances are along our path, from the front bumper."""

    to_line: Any  # the stop line
    to_hold: Any  # the last place to wait at, before the first lane that has priority
    to_done: Any
    speed: Any
    acceleration: Any
    turn_speed: Any  # the most that the curve allows
    heading: Any  # radians to the left of the approach
    leader_gap: Any  # SENSOR_RANGE if there is none
    leader_speed: Any


class Conflict(NamedTuple):
    """A row of the observation `conflicts`: a car, and one way on by which it could meet us.

    Which way it will take is not known. Distances are to where each body enters and has left the
    zone that the two paths share.
    """

    present: Any
    we_enter: Any
    we_leave: Any
    it_enters: Any
    it_leaves: Any
    speed: Any


@dataclass(frozen=True)
class LeftTurnTask:
    """The unprotected left turn.

    Args:
        junctions: Each episode draws one. The default leaves out skewed, to test on, and town,
            which is a full drive with two left turns.
        densities: Each episode draws one.
        net: A SUMO network of your own, in place of the junctions.
        routes: Its traffic, with a route named ego for our car.
        actions: Five accelerations, or any from -1, full braking, to 1.
        warm_up: The least and most seconds that the traffic runs before our car starts.
        max_seconds: The time limit for each left turn of the route.
    """

    junctions: tuple[JunctionName, ...] = ("four_way", "t", "multi_lane", "signalled")
    densities: tuple[Density, ...] = ("low", "medium", "high")
    net: str | None = None
    routes: str | None = None
    actions: Literal["discrete", "continuous"] = "discrete"
    warm_up: tuple[float, float] = (15.0, 65.0)
    max_seconds: float = 120.0

    def __post_init__(self) -> None:
        require_positive(self, "warm_up", "max_seconds")
        if bool(self.net) != bool(self.routes):
            raise UsageError("A network of your own needs both net and routes.")
        if not self.junctions or not self.densities:
            raise UsageError("Name at least one junction and one density.")
        if self.actions not in ("discrete", "continuous"):
            raise UsageError(f"actions must be discrete or continuous, not {self.actions!r}.")

    def observation_space(self) -> spaces.Dict:
        shapes = {"ego": (len(Ego._fields),), "conflicts": (MOST_CONFLICTS, len(Conflict._fields))}
        return spaces.Dict({name: spaces.Box(-1e4, 1e4, shape) for name, shape in shapes.items()})

    def action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(LEVELS) if self.actions == "discrete" else spaces.Box(-1, 1, (1,))

    def pedal(self, action: Any) -> float:
        """An action of either kind, from -1 to 1."""
        values = np.ravel(action)
        if self.actions == "discrete" and len(values) == 1 and values[0] in range(LEVELS):
            return 2 * int(values[0]) / (LEVELS - 1) - 1
        if self.actions == "continuous" and len(values) == 1 and np.isfinite(values[0]):
            return min(1.0, max(-1.0, float(values[0])))
        raise UsageError(f"The action {action!r} is not in {self.action_space()}.")

    def at_most(self, pedal: Any) -> Any:
        """The most that can be done without exceeding a pedal. Rounding up would overrun a stop."""
        step = 2 / (LEVELS - 1)
        return (pedal / step).floor() * step if self.actions == "discrete" else pedal


def acceleration_of(pedal: Any) -> Any:
    return pedal * (MOST_BRAKING + (pedal > 0) * (MOST_ACCELERATION - MOST_BRAKING))
