"""Gap acceptance, as a state machine whose state is read from where the car is."""

from dataclasses import dataclass

import torch
from torch import Tensor

from driving.left_turn.task import DECISION_SECONDS, MOST_ACCELERATION, MOST_BRAKING
from driving.left_turn.timing import our_times, their_times, unpack
from ipk.errors import require_positive

CRAWL = 0.7  # m/s


@dataclass(frozen=True)
class GapRule:
    """The left turn's rule: approach, wait at the hold line, and cross once a gap is accepted.

    Args:
        critical_gap: The least seconds from our reaching a lane to its next car's doing so.
        follow: The least seconds from a car's leaving a lane's zone to our entering it.
        braking: How hard it plans to brake for the hold line, in m/s^2.
    """

    critical_gap: float = 1.5
    follow: float = 0.1
    braking: float = 2.0

    def __post_init__(self) -> None:
        require_positive(self, "braking")

    def __call__(self, seen: dict[str, Tensor]) -> Tensor:
        ego, cars = unpack(seen)
        (we_enter, _), (it_enters, it_leaves) = our_times(ego, cars), their_times(cars)
        is_accepted = (it_enters - we_enter > self.critical_gap) | (
            we_enter - it_leaves > self.follow
        )
        is_clear = (is_accepted | (cars.present == 0)).all(1, keepdim=True)
        is_committed = ego.speed**2 > 2 * MOST_BRAKING * (ego.to_hold + 0.5)
        behind_leader = ego.leader_gap - 2 + ego.leader_speed**2 / (2 * MOST_BRAKING)
        to_stop = torch.where(
            is_clear | is_committed, behind_leader, ego.to_hold.minimum(behind_leader)
        )
        # The speed from which, after one more decision, it can still stop there.
        lag = self.braking * DECISION_SECONDS
        wanted = (lag**2 + 2 * self.braking * to_stop.relu()).sqrt() - lag
        change = (wanted - ego.speed) / DECISION_SECONDS
        pedal = (change / torch.where(change > 0, MOST_ACCELERATION, MOST_BRAKING)).clamp(-1, 1)
        # It waits with the brake on, or as a prior, any noise would let it creep into the traffic.
        return pedal.where(wanted.maximum(ego.speed) > CRAWL, -1.0)
