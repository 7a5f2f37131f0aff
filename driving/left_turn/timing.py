"""When we, and the cars that we perceive, would be in the zones that we share."""

import torch
from torch import Tensor

from driving.left_turn.task import MOST_ACCELERATION, Conflict, Ego

NEVER = 20.0  # seconds
LEAST_SPEED, TOWN_SPEED = 0.5, 10.0


def unpack(seen: dict[str, Tensor]) -> tuple[Ego, Conflict]:
    """Entries as (count, 1) and (count, conflicts)."""
    return Ego(*seen["ego"].split(1, 1)), Conflict(*seen["conflicts"].unbind(2))


def time_to_cover(metres: Tensor, speed: Tensor, top_speed: Tensor) -> Tensor:
    """At full acceleration, up to the top speed."""
    metres, top_speed = metres.relu(), top_speed.clamp(min=LEAST_SPEED)
    reached = (speed**2 + 2 * MOST_ACCELERATION * metres).sqrt().minimum(top_speed).maximum(speed)
    speeding_up = (reached**2 - speed**2) / (2 * MOST_ACCELERATION)
    cruise = (reached.maximum(top_speed) + top_speed) / 2  # from above, we slow down to it
    return (reached - speed) / MOST_ACCELERATION + (metres - speeding_up) / cruise


def their_times(cars: Conflict) -> tuple[Tensor, Tensor]:
    """When each enters, if a slow one speeds up, and when it leaves, if it does not."""
    enters = time_to_cover(cars.it_enters, cars.speed, cars.speed.clamp(min=TOWN_SPEED))
    leaves, absent = cars.it_leaves / cars.speed.clamp(min=LEAST_SPEED), NEVER * (1 - cars.present)
    return (enters + absent).clamp(max=NEVER), (leaves + absent).clamp(max=NEVER)


def our_times(ego: Ego, cars: Conflict) -> tuple[Tensor, Tensor]:
    """When we enter and leave each zone, if we go now."""
    metres = torch.stack([cars.we_enter, cars.we_leave])
    enter, leave = time_to_cover(metres, ego.speed, ego.turn_speed)
    return enter, leave


def spare_seconds(ours: tuple[Tensor, Tensor], theirs: tuple[Tensor, Tensor]) -> Tensor:
    """Between one's leaving a zone and the other's entering it; negative if they meet."""
    return torch.maximum(theirs[0] - ours[1], ours[0] - theirs[1])
