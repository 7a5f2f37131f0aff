"""A learner's state in the left turn. It speaks of times and zones, so it suits any junction."""

import torch
from torch import Tensor

from driving.left_turn.task import (
    DECISION_SECONDS,
    LEVELS,
    MOST_BRAKING,
    Conflict,
    Ego,
    acceleration_of,
)
from driving.left_turn.timing import (
    our_times,
    spare_seconds,
    their_times,
    time_to_cover,
    unpack,
)

DELAYS = torch.tensor([0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0])[:, None, None]
SPEED_CHANGES = (DECISION_SECONDS * acceleration_of(torch.linspace(-1, 1, LEVELS)))[:, None, None]
CARS = 2  # described one by one, soonest first
# For a table: the place, the speed, whether we can still stop, and the spare time now and in 1 s.
BINS = {
    0: (-0.3, 0.0, 0.1, 0.3, 0.6, 1.2),
    1: (0.1, 0.4, 0.8, 1.2, 1.6),
    2: (0.0, 0.5, 0.9),
    3: (-0.3, 0.0, 0.2, 0.4, 0.6, 0.8),
    5: (0.0, 0.5),
}


def features(seen: dict[str, Tensor]) -> Tensor:
    ego, cars = unpack(seen)
    (enter, leave), theirs = our_times(ego, cars), their_times(cars)
    spare = spare_seconds((enter + DELAYS, leave + DELAYS), theirs)  # if we went that much later
    room_to_stop = ego.to_hold - ego.speed**2 / (2 * MOST_BRAKING)
    near_leader = (-ego.leader_gap.relu() / 8).exp()
    joins = (ego.to_done - cars.we_leave < 2).float()  # we end in its lane, and do not cross it
    each = (
        cars.present,
        (spare[0] / 2).tanh(),
        ((theirs[0] - leave) / 3).tanh(),
        (-theirs[1] / 3).exp(),
        cars.we_enter.clamp(-10, 40) / 15,
        joins,
        cars.speed / 10,
    )
    parts = (
        ego.to_hold / 15,
        ego.speed / 6,
        (room_to_stop / 3).tanh(),
        (spare.amin(2).T / 2).tanh(),
        *_ways_out(ego, cars, theirs, joins),
        (ego.to_hold / 2).tanh(),
        (ego.to_line / 5).tanh(),
        ego.to_done / 30,
        ego.acceleration / MOST_BRAKING,
        ego.heading,
        near_leader,
        near_leader * ego.leader_speed / 6,
        (torch.stack(each, 2) * cars.present[..., None])[:, :CARS].flatten(1),
    )
    return torch.cat(parts, 1)


def _ways_out(
    ego: Ego, cars: Conflict, theirs: tuple[Tensor, Tensor], joins: Tensor
) -> list[Tensor]:
    """After each of the five accelerations: how it would be to stop then, or to go."""
    speed = (ego.speed + SPEED_CHANGES).relu().minimum(ego.speed.maximum(ego.turn_speed))
    driven = DECISION_SECONDS * (ego.speed + 3 * speed) / 4  # SUMO moves by each tick's new speed
    metres = torch.stack([cars.we_enter - driven, cars.we_leave - driven])
    enter, leave = time_to_cover(metres, speed, ego.turn_speed) + DECISION_SECONDS * (metres > 0)
    is_ahead = cars.present * (theirs[1] > enter)  # it has yet to pass when we get there
    before_zone = metres[0] - speed**2 / (2 * MOST_BRAKING) + 100 * (1 - cars.present)
    behind_us = (cars.it_enters - cars.speed * enter).clamp(min=1)
    braking = is_ahead * cars.speed**2 / (2 * behind_us)  # to stop short of us
    outlooks = (
        before_zone.amin(2) / 2,
        spare_seconds((enter, leave), theirs).amin(2),
        (braking * joins).amax(2) / 3,
        braking.amax(2) / 6,
    )
    return [outlook.T.tanh() for outlook in outlooks]
