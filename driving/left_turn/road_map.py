"""The map of a left turn: our path, and where other lanes' paths meet it."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from driving.left_turn.task import LENGTH, PAST_EXIT, SENSOR_RANGE, WIDTH
from ipk.agent import Array

SAMPLE = 0.25  # metres along a path
MEETING_DISTANCE = WIDTH + 0.6  # between centre lines; a body cuts inside its path in a curve
HOLD_MARGIN = 0.5
YIELDING_STATES = "m=swgo"  # SUMO's letters for a link without priority, or a permissive green


@dataclass(frozen=True)
class Way:
    """A way through a junction. Distances along it start at its stop line."""

    connection: Any  # sumolib's
    starts: dict[str, float]  # of each lane: those that lead to it, its own, and the one after
    exit: float
    points: Array

    @classmethod
    def of(cls, net: Any, connection: Any) -> Way:
        starts = _leading_to(connection.getFromLane(), 0.0)
        inner, via, length = [], connection.getViaLaneID(), 0.0
        while via:
            inner.append(lane := net.getLane(via))
            starts[via], length = length, length + lane.getLength()
            via = lane.getOutgoing()[0].getViaLaneID()
        starts[connection.getToLane().getID()] = length
        shape = [point for lane in (*inner, connection.getToLane()) for point in lane.getShape()]
        along = shapely.line_interpolate_point(
            shapely.LineString(shape), np.arange(0, length, SAMPLE)
        )
        return cls(connection, starts, length, shapely.get_coordinates(along))


def _leading_to(lane: Any, end: float) -> dict[str, float]:
    start = end - lane.getLength()
    starts: dict[str, float] = {}
    for before in lane.getIncoming(onlyDirect=True) if start > -SENSOR_RANGE else ():
        starts |= _leading_to(before, start)
    return starts | {lane.getID(): start}


@dataclass(frozen=True)
class Crossing:
    """Another way that crosses or joins ours, and the stretch of each that the other comes near."""

    way: Way
    has_priority: bool
    ours: tuple[float, float]
    theirs: tuple[float, float]


@dataclass(frozen=True)
class Turn:
    way: Way
    crossings: list[Crossing]
    speed: float
    approach: float  # the heading at the stop line
    hold: float  # the last place to wait at

    @property
    def done(self) -> float:
        return self.way.exit + PAST_EXIT


def near_stretches(ours: Array, theirs: Array) -> list[tuple[float, float]] | None:
    """Along each of two sampled paths, the first and last metre that is near the other."""
    near = np.linalg.norm(ours[:, None] - theirs, axis=2) < MEETING_DISTANCE
    if not near.any():
        return None
    return [(SAMPLE * int(index.min()), SAMPLE * int(index.max())) for index in near.nonzero()]


def left_turns(net: Any, route: list[str]) -> dict[str, Turn]:
    """Those along a route, by the lane from which they start."""
    turns = {}
    for before, after in pairwise(map(net.getEdge, route)):
        for connection in before.getConnections(after):
            if connection.getDirection() in "lL" and connection.getViaLaneID():
                turns[connection.getFromLane().getID()] = _turn(net, connection)
    return turns


def _turn(net: Any, connection: Any) -> Turn:
    way, node = Way.of(net, connection), connection.getFrom().getToNode()
    crossings = []
    for other in node.getConnections():
        is_theirs = other.getFrom() != connection.getFrom() and not other.getFrom().getFunction()
        if is_theirs and other.getViaLaneID():
            theirs = Way.of(net, other)
            if stretches := near_stretches(way.points, theirs.points):
                ours, their_stretch = ((first, last + LENGTH) for first, last in stretches)
                crossings.append(
                    Crossing(theirs, node.forbids(other, connection), ours, their_stretch)
                )
    (x0, y0), (x1, y1) = connection.getFromLane().getShape()[-2:]
    first_lane = net.getLane(connection.getViaLaneID())
    # A turn that may wait inside the junction has two lanes there; any other waits at its line.
    has_bay = bool(first_lane.getOutgoing()[0].getViaLaneID())
    zones = [each.ours[0] for each in crossings if each.has_priority]
    hold = min([first_lane.getLength(), *zones]) * has_bay - HOLD_MARGIN
    return Turn(way, crossings, first_lane.getSpeed(), math.atan2(y1 - y0, x1 - x0), hold)
