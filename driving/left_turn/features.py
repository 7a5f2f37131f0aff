"""A learner's state in the left turn. It speaks of times and zones, so it suits any junction."""

import torch
from torch import Tensor

from driving.left_turn.task import MOST_BRAKING
from driving.left_turn.timing import our_times, spare_seconds, their_times, unpack

DELAYS = torch.tensor([0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0])[:, None, None]
CARS = 3  # described one by one, soonest first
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
    each = (
        cars.present,
        (spare[0] / 2).tanh(),
        ((theirs[0] - leave) / 3).tanh(),
        (-theirs[1] / 3).exp(),
        cars.we_enter.clamp(-10, 40) / 15,
        cars.speed / 10,
    )
    parts = (
        ego.to_hold / 15,
        ego.speed / 6,
        (room_to_stop / 3).tanh(),
        (spare.amin(2).T / 2).tanh(),
        (ego.to_hold / 2).tanh(),
        (ego.to_line / 5).tanh(),
        ego.to_done / 30,
        ego.acceleration / MOST_BRAKING,
        ego.heading,
        near_leader,
        near_leader * ego.leader_speed / 6,
        *((part * cars.present)[:, :CARS] for part in each),
    )
    return torch.cat(parts, 1)
