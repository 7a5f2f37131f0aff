"""A drive from above."""

from typing import Any

import numpy as np

from driving.canvas import DANGER, DRIVEN, OTHERS, OURS, PLANNED, ROAD, Canvas
from driving.left_turn.drive import Moment
from driving.left_turn.task import TICK
from driving.left_turn.traffic import EGO
from ipk.agent import Array

SIZE, METRES = (480, 480), 110.0


def film_drive(net: Any, moments: list[Moment], verdict: str) -> list[Array]:
    frames = []
    for tick, (cars, turn, speed) in enumerate(moments):
        canvas = _roads(net, cars[EGO][:2], METRES)
        if turn:
            canvas.line(turn.way.points, PLANNED)
        _cars(canvas, moments[tick], verdict == "collision" and tick == len(moments) - 1)
        status = verdict if tick == len(moments) - 1 else "agent" if turn else "default controller"
        frames.append(canvas.captioned(f"{tick * TICK:5.1f} s  {speed:4.1f} m/s  {status}"))
    return frames


def path_picture(net: Any, moments: list[Moment]) -> Array:
    """A dot for each tick: orange for the agent's, and blue for the default controller's."""
    path = np.array([moment.cars[EGO][:2] for moment in moments])
    canvas = _roads(net, (path.min(0) + path.max(0)) / 2, np.ptp(path, axis=0).max() + 40)
    for place, moment in zip(path, moments, strict=True):
        canvas.disc(place, 0.6, OURS if moment.turn else DRIVEN)
    _cars(canvas, moments[-1], False)
    return canvas.image


def _roads(net: Any, centre: Any, metres: float) -> Canvas:
    canvas = Canvas(centre, metres, SIZE)
    for edge in net.getEdges():
        for lane in edge.getLanes():
            canvas.line(lane.getShape(), ROAD, lane.getWidth() - 0.6 * (not edge.getFunction()))
    return canvas


def _cars(canvas: Canvas, moment: Moment, has_collided: bool) -> None:
    for name, car in moment.cars.items():
        canvas.box(car[:2], *car[2:], OTHERS if name != EGO else DANGER if has_collided else OURS)
