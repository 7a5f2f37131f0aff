"""The scene recogniser: when the learner drives, and when the default controller does."""

from driving.left_turn.road_map import YIELDING_STATES
from driving.left_turn.task import MOST_BRAKING, Ego

HAND_OVER_DISTANCE = 35.0  # metres before the stop line


def takes_over(ego: Ego, link_state: str) -> bool:
    """At a left turn ahead that must yield, with no queue before us and room left to stop."""
    is_near, is_first = ego.to_line < HAND_OVER_DISTANCE, ego.leader_gap > ego.to_line
    return is_near and is_first and link_state in YIELDING_STATES and _can_stop(ego, ego.to_hold)


def hands_back(ego: Ego, link_state: str) -> bool:
    """When the turn is done, or the signal has changed while there is still room to stop."""
    return ego.to_done <= 0 or (_can_stop(ego, ego.to_line) and link_state not in YIELDING_STATES)


def _can_stop(ego: Ego, metres: float) -> bool:
    return ego.speed**2 < 2 * MOST_BRAKING * metres
