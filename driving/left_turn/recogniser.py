"""The scene recogniser: when the learner drives, and when the default controller does."""

from driving.left_turn.road_map import YIELDING_STATES
from driving.left_turn.task import MOST_BRAKING, Ego

HAND_OVER_DISTANCE = 35.0  # metres before the stop line


def takes_over(ego: Ego, link_state: str) -> bool:
    """At a left turn ahead that must yield, once no car queues between us and its stop line."""
    is_first = ego.leader_gap > ego.to_line
    return ego.to_line < HAND_OVER_DISTANCE and link_state in YIELDING_STATES and is_first


def hands_back(ego: Ego, link_state: str) -> bool:
    """When the turn is done, or the signal has changed while there is still room to stop."""
    can_stop = ego.speed**2 < 2 * MOST_BRAKING * ego.to_line
    return ego.to_done <= 0 or (can_stop and link_state not in YIELDING_STATES)
