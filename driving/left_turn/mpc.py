"""Model-predictive control of the left turn, by search, since the choice of a gap is not convex."""

from dataclasses import dataclass

import torch
from torch import Tensor

from driving.left_turn import task
from driving.left_turn.drive import SLOWING_FOR_CURVE
from driving.left_turn.task import DECISION_SECONDS, Ego
from driving.left_turn.timing import NEVER, spare_seconds, their_times, unpack

HORIZON = 20  # decisions
CRAWL = 1.0  # m/s
# A plan holds a first pedal for one decision and a second for some more, and then goes.
_PEDALS = torch.linspace(-1, 1, task.LEVELS)
_FIRST, _SECOND, _HELD = torch.cartesian_prod(
    _PEDALS, _PEDALS[:4], torch.tensor([0.0, 1, 2, 3, 4, 6, 8, 11, HORIZON])
).T
_STEPS = torch.arange(HORIZON)[:, None]
PLANS = torch.where(_STEPS == 0, _FIRST, torch.where(_STEPS <= _HELD, _SECOND, 1.0))


@dataclass(frozen=True)
class TurnMPC:
    """The left turn's MPC. It expects the other cars to hold their speeds.

    Args:
        ahead: The least seconds by which it passes in front of a car.
        behind: The least seconds by which it passes behind one.
        comfort: Metres of progress that it gives up to avoid a change of 1 m/s^2.
    """

    ahead: float = 0.0
    behind: float = 0.0
    comfort: float = 0.1

    def __call__(self, seen: dict[str, Tensor]) -> Tensor:
        ego, cars = unpack(seen)
        driven = _roll_out(ego)  # (count, plans, horizon + 1)
        enters, leaves = their_times(cars)
        theirs = (enters - self.ahead)[:, None], (leaves + self.behind)[:, None]
        ours = _time_at(driven, cars.we_enter), _time_at(driven, cars.we_leave)
        is_met = cars.present[:, None] * (ours[0] < NEVER)
        shortfall = (-spare_seconds(ours, theirs) * is_met).relu().amax(2)
        leader = (
            ego.leader_gap - 2 + ego.leader_speed * DECISION_SECONDS * torch.arange(HORIZON + 1)
        )
        tailgating = (driven.minimum(ego.to_done[..., None]) - leader[:, None]).relu().amax(2)
        # To linger past the hold line would block the others.
        inside = (driven[..., 1:] > ego.to_hold[..., None] + 0.3) & (
            driven[..., 1:] < ego.to_done[..., None]
        )
        lingering = ((CRAWL * DECISION_SECONDS - driven.diff(dim=2)).relu() * inside).sum(2)
        jolt = (task.acceleration_of(_FIRST) - ego.acceleration).abs()
        cost = (
            1000 * shortfall
            + 100 * (tailgating + lingering)
            + self.comfort * jolt
            - driven[..., -1]
        )
        return _FIRST[cost.argmin(1), None]


def _roll_out(ego: Ego) -> Tensor:
    speed, driven = (
        ego.speed.expand(-1, PLANS.shape[1]),
        [torch.zeros(len(ego.speed), PLANS.shape[1])],
    )
    for change in task.acceleration_of(PLANS) * DECISION_SECONDS:
        cap = (ego.turn_speed**2 + 2 * SLOWING_FOR_CURVE * (ego.to_line - driven[-1]).relu()).sqrt()
        # SUMO moves by each tick's new speed, and a decision has two ticks.
        halfway, speed = ((speed + share * change).relu().minimum(cap) for share in (0.5, 1))
        driven.append(driven[-1] + (halfway + speed) / 2 * DECISION_SECONDS)
    return torch.stack(driven, 2)


def _time_at(driven: Tensor, metres: Tensor) -> Tensor:
    """When each plan has come so far, as (count, plans, conflicts)."""
    steps = driven.diff(dim=2)[:, :, None].clamp(min=1e-6)
    spent = ((metres[:, None, :, None] - driven[:, :, None, :-1]) / steps).clamp(0, 1).sum(3)
    return torch.where(spent < HORIZON, DECISION_SECONDS * spent, NEVER)
