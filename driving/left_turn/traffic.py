"""SUMO, through libsumo in this process, and what our car perceives of it."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from driving.extra import require
from driving.left_turn import task
from driving.left_turn.road_map import Turn, Way
from driving.left_turn.task import MOST_CONFLICTS, SENSOR_RANGE, TICK, Conflict, Ego
from ipk.agent import Array
from ipk.errors import UsageError

EGO = "ego"
START_BEFORE_JUNCTION = 60.0
WAITING_SPEED = 1.0
_OPTIONS = (
    f"--step-length {TICK} --time-to-teleport -1 --no-step-log --no-warnings --xml-validation never"
    " --collision.check-junctions --collision.action warn --collision.mingap-factor 0"
    " --route-steps 0"
).split()
_ALL_CHECKS, _NO_CHECKS = 31, 32  # SUMO's speed modes
_USUAL_LANE_CHANGES = 1621


class Car(NamedTuple):
    """For pictures: the middle of its body, its heading and its size."""

    x: float
    y: float
    heading: float
    length: float
    width: float


class Traffic:
    """libsumo holds one simulation in a process, so the newest of these is the only live one."""

    live: Traffic | None = None

    def __init__(self, net: Path, routes: Path, seed: int, warm_up: float) -> None:
        self.sumo = sumo = require("libsumo")
        self.cars = sumo.vehicle
        arguments = ["-n", str(net), "-r", str(routes), "--seed", str(seed), *_OPTIONS]
        Traffic.live = None
        try:
            sumo.load(arguments) if sumo.isLoaded() else sumo.start(["sumo", *arguments])
            sumo.simulationStep(warm_up)
            if EGO not in sumo.route.getIDList():
                raise UsageError(
                    f'{routes} needs a route for our car: <route id="ego" edges="..."/>.'
                )
            self.route = list(sumo.route.getEdges(EGO))
            self._add_ego()
        except (sumo.TraCIException, sumo.FatalTraCIError) as error:
            raise UsageError(f"SUMO cannot run {net} with {routes}: {error}") from None
        Traffic.live = self

    def _add_ego(self) -> None:
        types = self.sumo.vehicletype
        types.copy("DEFAULT_VEHTYPE", EGO)
        types.setLength(EGO, task.LENGTH)
        types.setWidth(EGO, task.WIDTH)
        types.setAccel(EGO, task.MOST_ACCELERATION)
        types.setDecel(EGO, task.MOST_BRAKING)
        types.setImperfection(EGO, 0)
        types.setSpeedDeviation(EGO, 0)
        start = max(0, self.sumo.lane.getLength(f"{self.route[0]}_0") - START_BEFORE_JUNCTION)
        self.cars.add(EGO, EGO, EGO, departLane="best", departPos=str(start), departSpeed="max")

    def tick(self) -> None:
        self.sumo.simulationStep()

    @property
    def lane(self) -> str:
        """Ours; empty until there is room for us to start."""
        return self.cars.getLaneID(EGO)

    @property
    def has_arrived(self) -> bool:
        return EGO in self.sumo.simulation.getArrivedIDList()

    @property
    def has_collided(self) -> bool:
        return EGO in self.sumo.simulation.getCollidingVehiclesIDList()

    def give_control(self, to_learner: bool) -> None:
        """The default controller is SUMO's own driver."""
        self.cars.setSpeedMode(EGO, _NO_CHECKS if to_learner else _ALL_CHECKS)
        self.cars.setLaneChangeMode(EGO, 0 if to_learner else _USUAL_LANE_CHANGES)
        self.cars.setSpeed(EGO, -1)

    def link_state(self, way: Way) -> str:
        link = way.connection
        if not link.getTLSID():
            return link.getState()
        return self.sumo.trafficlight.getRedYellowGreenState(link.getTLSID())[link.getTLLinkIndex()]

    def _on(self, way: Way) -> dict[str, float]:
        """The cars on a way's lanes, with their front bumpers' distances along it."""
        return {
            car: start + self.cars.getLanePosition(car)
            for lane, start in way.starts.items()
            for car in self.sumo.lane.getLastStepVehicleIDs(lane)
        }

    def ego(self, turn: Turn) -> Ego:
        places = self._on(turn.way)
        here, gap, leader_speed = places.pop(EGO, turn.done), SENSOR_RANGE, 0.0
        for car, place in places.items():
            if place > here and (behind := place - self.cars.getLength(car) - here) < gap:
                gap, leader_speed = behind, self.cars.getSpeed(car)
        turned = (self._heading(EGO) - turn.approach + math.pi) % (2 * math.pi) - math.pi
        motion = self.cars.getSpeed(EGO), self.cars.getAcceleration(EGO), turn.speed, turned
        return Ego(-here, turn.hold - here, turn.done - here, *motion, gap, leader_speed)

    def conflicts(self, turn: Turn, ego: Ego) -> Array:
        """The soonest first. A car that must wait for us counts once it does not."""
        rows, is_clearing = [], self.link_state(turn.way) == "r"
        for crossing in turn.crossings:
            we_enter, we_leave = (edge + ego.to_line for edge in crossing.ours)
            may_go = self.link_state(crossing.way) != "r"
            goes_first = crossing.has_priority and may_go and not is_clearing
            for car, place in self._on(crossing.way).items() if we_leave > 0 else ():
                enters, leaves = (edge - place for edge in crossing.theirs)
                speed = self.cars.getSpeed(car)
                # A car that rolls up to a fresh green does not wait for us to clear the junction.
                drives_on = speed > WAITING_SPEED and (place > 0 or (is_clearing and may_go))
                matters = goes_first or enters < 0 or drives_on
                if matters and car != EGO and leaves > 0 and enters < SENSOR_RANGE:
                    rows.append(Conflict(1, we_enter, we_leave, enters, leaves, speed))
        rows.sort(key=lambda row: row.it_enters / max(row.speed, 1))
        conflicts = np.zeros((MOST_CONFLICTS, len(Conflict._fields)), np.float32)
        if rows:
            conflicts[: len(rows)] = rows[:MOST_CONFLICTS]
        return conflicts

    def braking_for_us(self, turn: Turn) -> list[float]:
        """The decelerations of cars with priority that brake with our car as their obstacle."""
        cars = {car for each in turn.crossings if each.has_priority for car in self._on(each.way)}
        braking = ((car, -self.cars.getAcceleration(car)) for car in sorted(cars - {EGO}))
        return [
            rate
            for car, rate in braking
            if rate > 0 and (self.cars.getLeader(car, 60) or [""])[0] == EGO
        ]

    def scene(self) -> dict[str, Car]:
        return {car: self._car(car) for car in self.cars.getIDList()}

    def _car(self, car: str) -> Car:
        (x, y), heading, length = (
            self.cars.getPosition(car),
            self._heading(car),
            self.cars.getLength(car),
        )
        middle = x - length / 2 * math.cos(heading), y - length / 2 * math.sin(heading)
        return Car(*middle, heading, length, self.cars.getWidth(car))

    def _heading(self, car: Any) -> float:
        return math.radians(90 - self.cars.getAngle(car))
