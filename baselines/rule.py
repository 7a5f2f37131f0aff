"""A reactive rule: head for the goal through the free space that the depth image shows."""

import numpy as np
import torch

from habitat_ext.agent.motion import LAST_GOAL, LAST_MOTION, no_motion, sensed_motion, slip
from habitat_ext.agent.primitives import PrimitiveAgent
from habitat_ext.agent.scan import STEP_HEIGHT, RangeScan
from habitat_ext.agent.stopping import has_arrived
from habitat_ext.agent.surroundings import from_scan
from habitat_ext.task import GOAL, Primitive, Task
from ipk.agent import Array, Observation, State
from ipk.errors import UsageError

RAYS = 32
CLEARANCE = 0.05  # beyond the body's radius
LOOKAHEAD = 1.5
OPENNESS_WEIGHT = 1.0  # against the cosine of the angle to the goal
DODGE_ANGLE = 30.0  # turned after hitting something unseen
DETOUR_STEPS = 3  # walked after an obstacle before the goal counts again; more for each obstacle
MOST_DETOUR_STEPS = 20

SIDE, DODGE, DETOUR, SETBACKS = "rule_side", "rule_dodge", "rule_detour", "rule_setbacks"


class AvoidanceRule(PrimitiveAgent):
    """Blocked, it turns away, always to the same side, and walks a detour that grows each time."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        if "depth" not in task.sensors:
            raise UsageError("The rule needs the depth sensor.")
        self._scan = RangeScan(task, RAYS, [(STEP_HEIGHT, task.agent_height)])
        most_turns = max(1, int((task.hfov / 2 - 10) / task.turn_angle))
        self._headings = np.radians(task.turn_angle) * np.arange(-most_turns, most_turns + 1)

    def initial_state(self, count: int) -> State:
        return no_motion(count) | {
            name: np.zeros(count, np.int64) for name in (SIDE, DODGE, DETOUR, SETBACKS)
        }

    def _free_distances(self, depth: Array) -> Array:
        """How far the body could walk along each candidate heading."""
        near = self._scan(self._scan.metres(torch.from_numpy(depth)))[:, 0]
        free = from_scan(near, self._scan.slopes).free_distances(
            torch.from_numpy(self._headings), self.task.agent_radius + CLEARANCE
        )
        return free.numpy() - self.task.agent_radius

    def preferences(self, observation: Observation, state: State) -> tuple[Array, State]:
        task = self.task
        distance, bearing = observation[GOAL].T
        free = self._free_distances(observation["depth"])
        goal, last_goal = map(torch.from_numpy, (observation[GOAL], state[LAST_GOAL]))
        short = slip(goal, last_goal, sensed_motion(observation | state))[:, 0].numpy()
        bumped = short > 0.7 * task.forward_step
        passable = free > np.minimum(distance, 2 * task.forward_step)[:, None]
        blocked = bumped | ~passable.any(1)

        side = np.where((state[SIDE] == 0) & blocked, np.where(bearing > 0, 1, -1), state[SIDE])
        setbacks = state[SETBACKS] + (blocked & (state[DETOUR] == 0))
        dodge = np.where(
            bumped, round(DODGE_ANGLE / task.turn_angle), np.maximum(state[DODGE] - 1, 0)
        )
        detour = np.where(
            blocked, np.minimum(setbacks * DETOUR_STEPS, MOST_DETOUR_STEPS), state[DETOUR]
        )

        wanted = np.where(detour > 0, -side * self._headings[-1], bearing)
        openness = np.minimum(free / np.minimum(distance, LOOKAHEAD)[:, None].clip(1e-3), 1)
        merit = np.cos(wanted[:, None] - self._headings) + OPENNESS_WEIGHT * openness
        turn = np.where(
            blocked | (dodge > 0),
            side,
            self._headings[np.where(passable, merit, -np.inf).argmax(1)],
        )
        # The view changes as it turns, so it would swing to and fro for ever.
        turn = np.where(turn * state[LAST_MOTION][:, 1] < 0, 0, turn)
        choice = np.where(turn > 0, Primitive.LEFT, Primitive.RIGHT)
        choice = np.where(turn == 0, Primitive.FORWARD, choice)
        choice = np.where(has_arrived(task, observation), Primitive.STOP, choice)
        detour = np.maximum(detour - (choice == Primitive.FORWARD), 0)
        return (choice[:, None] == np.arange(len(Primitive))).astype(float), state | {
            SIDE: side,
            DODGE: dodge,
            DETOUR: detour,
            SETBACKS: setbacks,
        }
