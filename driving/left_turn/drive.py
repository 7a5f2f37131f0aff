"""One drive along our route. The default controller has the wheel, except in a left turn."""

import math
from pathlib import Path
from typing import Any, NamedTuple

from driving.left_turn import task
from driving.left_turn.recogniser import hands_back, takes_over
from driving.left_turn.road_map import Turn
from driving.left_turn.task import TICK, TICKS_A_DECISION, Ego
from driving.left_turn.traffic import EGO, Car, Traffic

SLOWING_FOR_CURVE = 2.0  # m/s^2
HARD_BRAKING = 3.0  # to force it on a car with priority is a violation


class Scenario(NamedTuple):
    net: Path
    routes: Path
    seed: int
    warm_up: float


class Moment(NamedTuple):
    """A tick, for pictures."""

    cars: dict[str, Car]
    turn: Turn | None  # while the learner drives
    speed: float


def speed_cap(ego: Ego) -> float:
    """The planned path comes with a speed profile, which slows down for the curve."""
    return math.sqrt(ego.turn_speed**2 + 2 * SLOWING_FOR_CURVE * max(0.0, ego.to_line))


class Drive:
    """Its seconds run from a turn's first hand-over to its completion, red lights included."""

    def __init__(
        self, traffic: Traffic, turns: dict[str, Turn], max_seconds: float, filmed: bool
    ) -> None:
        self.traffic, self._turns, self._filmed = traffic, turns, filmed
        self._junctions_left = len({turn.way.connection.getFrom() for turn in turns.values()})
        self._time_left = max_seconds * self._junctions_left
        self.turn: Turn | None = None  # while the learner drives
        self.has_collided = self._in_turn = False
        self.seconds = self.forced_braking = self.jerk = 0.0  # the last is summed over decisions
        self.decisions = self.violations = 0
        self.moments: list[Moment] = []
        self._has_forced = False
        self._drive_by_default()

    @property
    def is_complete(self) -> bool:
        return not self._junctions_left and not self.has_collided

    @property
    def is_over(self) -> bool:
        return self.has_collided or not self._junctions_left or self._time_left <= 0

    def decide(self, pedal: float) -> None:
        """Hold an acceleration until the learner's next decision, or the drive's end."""
        before = self.ego.acceleration
        for _ in range(TICKS_A_DECISION):
            if self.turn and not self.is_over:
                self._drive_as_told(self.turn, task.acceleration_of(pedal))
        self.decisions += 1
        self.jerk += abs(self.ego.acceleration - before) / task.DECISION_SECONDS
        self._drive_by_default()

    def _drive_as_told(self, turn: Turn, acceleration: float) -> None:
        traffic, before = self.traffic, self.ego
        cap = min(
            traffic.cars.getAllowedSpeed(EGO) if before.to_line > 0 else math.inf, speed_cap(before)
        )
        cap = max(cap, before.speed - task.MOST_BRAKING * TICK)
        traffic.cars.setSpeed(EGO, min(cap, max(0.0, before.speed + acceleration * TICK)))
        self._tick()
        self._perceive(turn)
        signal, braking = traffic.link_state(turn.way), traffic.braking_for_us(turn)
        self.forced_braking += TICK * sum(braking)
        runs_red = signal == "r" and before.to_line >= 0 > self.ego.to_line
        forces = not self._has_forced and max(braking, default=0) > HARD_BRAKING
        self.violations, self._has_forced = (
            self.violations + runs_red + forces,
            self._has_forced or forces,
        )
        if hands_back(self.ego, signal):
            traffic.give_control(to_learner=False)
            self.turn = None
            if self.ego.to_done <= 0:
                self._junctions_left -= 1
                self._in_turn = self._has_forced = False

    def _drive_by_default(self) -> None:
        traffic, lane = self.traffic, ""
        while not self.turn and not self.is_over:
            self._tick()
            before, lane = lane, "" if traffic.has_arrived else traffic.lane
            if turn := self._turns.get(lane):
                if takes_over(traffic.ego(turn), traffic.link_state(turn.way)):
                    traffic.give_control(to_learner=True)
                    self.turn, self._in_turn = turn, True
                    self._perceive(turn)
            elif before in self._turns and lane.startswith(":"):  # the turn was protected
                self._junctions_left, self._in_turn = self._junctions_left - 1, False
            elif traffic.has_arrived:
                self._junctions_left = 0

    def _tick(self) -> None:
        traffic = self.traffic
        traffic.tick()
        self._time_left -= TICK
        self.seconds += TICK * self._in_turn
        self.has_collided = traffic.has_collided
        if self._filmed and EGO in (cars := traffic.scene()):
            self.moments.append(Moment(cars, self.turn, traffic.cars.getSpeed(EGO)))

    def _perceive(self, turn: Turn) -> None:
        self.ego, self._last_turn = self.traffic.ego(turn), turn

    def observation(self) -> dict[str, Any]:
        return {"ego": self.ego, "conflicts": self.traffic.conflicts(self._last_turn, self.ego)}
