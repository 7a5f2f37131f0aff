"""Non-linear model-predictive control in CasADi, started each step from the last solution."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from driving.extra import require
from driving.tracking import task
from driving.tracking.task import OBSTACLES, PREVIEW, RADIUS, REFERENCE_SPEED, STEP
from ipk.agent import Array, Observation, State
from ipk.randomness import Streams

DURATIONS = np.array([STEP] * 4 + [2 * STEP] * 4 + [3 * STEP] * 8)  # fine where it is acted on
TIMES = DURATIONS.cumsum()
PLAN = "mpc_plan"  # the speeds and turn rates along the horizon
INTRUSION_WEIGHT = 300.0


@dataclass(frozen=True)
class TrackingMPCConfig:
    """Tracking's MPC. It expects obstacles to hold their courses.

    Args:
        margin: The clearance that it keeps, in metres.
        doubt: More of it for each metre that an obstacle is expected to move.
        speed_weight: Of the speed's squared error, against the offset's.
        effort_weight: Of the squared accelerations.
    """

    margin: float = 0.1
    doubt: float = 0.2
    speed_weight: float = 2.0
    effort_weight: float = 0.01


class TrackingMPC:
    def __init__(self, config: TrackingMPCConfig) -> None:
        self._solver = _solver(require("casadi"), config)
        self._top_speeds = np.tile(task.TOP_SPEEDS, len(DURATIONS))
        self._top_changes = np.outer(DURATIONS, task.TOP_ACCELERATIONS).ravel()

    def initial_state(self, count: int) -> State:
        return {PLAN: np.zeros((count, len(DURATIONS), 2))}

    def act(self, observation: Observation, state: State, random: Streams) -> tuple[Array, State]:
        speeds = observation["robot"][:, 2:]
        rows = zip(speeds, observation["path"], observation["obstacles"], state[PLAN], strict=True)
        plans = np.stack([self._plan(*row) for row in rows])
        action = (plans[:, 0] - speeds) / (STEP * task.TOP_ACCELERATIONS)
        return action.clip(-1, 1).astype(np.float32), state | {PLAN: plans}

    def _plan(self, speeds: Array, path: Array, obstacles: Array, last: Array) -> Array:
        guess = np.column_stack([np.interp(TIMES + STEP, TIMES, column) for column in last.T])
        # Each stage is measured from the point of the path that the guess would reach.
        reached = np.maximum(guess[:, 0] * DURATIONS, 0).cumsum()
        reference = np.column_stack(
            [np.interp(reached, PREVIEW, column) for column in np.unwrap(path[:, :3], axis=0).T]
        )
        solution = self._solver(
            x0=guess.ravel(),
            p=np.concatenate([speeds, reference.ravel(), obstacles.ravel()]),
            lbx=-self._top_speeds,
            ubx=self._top_speeds,
            lbg=-self._top_changes,
            ubg=self._top_changes,
        )
        return np.array(solution["x"]).reshape(-1, 2)


def _solver(casadi: Any, config: TrackingMPCConfig) -> Any:
    symbol, stages = casadi.SX.sym, len(DURATIONS)
    plan, start = symbol("plan", 2, stages), symbol("start", 2)
    reference, obstacles = symbol("reference", 3, stages), symbol("obstacles", 6, OBSTACLES)
    changes = plan - casadi.horzcat(start, plan[:, :-1])
    x = y = heading = cost = 0
    for stage, (seconds, time) in enumerate(zip(DURATIONS.tolist(), TIMES.tolist(), strict=True)):
        speed, turn = plan[0, stage], plan[1, stage] * seconds
        x += speed * seconds * casadi.cos(heading + turn / 2)
        y += speed * seconds * casadi.sin(heading + turn / 2)
        heading += turn
        path_x, path_y, direction = casadi.vertsplit(reference[:, stage])
        offset = (y - path_y) * casadi.cos(direction) - (x - path_x) * casadi.sin(direction)
        late = speed * casadi.cos(heading - direction) - REFERENCE_SPEED
        # The offset counts linearly beyond 10 cm, or stopping would be cheaper than going round.
        running = 0.2 * casadi.sqrt(offset**2 + 0.01) + config.speed_weight * late**2
        running += config.effort_weight * casadi.sumsqr(changes[:, stage] / seconds)
        for index in range(OBSTACLES):
            present, at_x, at_y, speed_x, speed_y, radius = casadi.vertsplit(obstacles[:, index])
            gap = casadi.sqrt(
                (at_x + time * speed_x - x) ** 2 + (at_y + time * speed_y - y) ** 2 + 1e-6
            )
            travels = time * casadi.sqrt(speed_x**2 + speed_y**2 + 1e-9)
            wanted = RADIUS + radius + config.margin + config.doubt * travels
            running += INTRUSION_WEIGHT * present * casadi.fmax(0, wanted - gap) ** 3
        cost += seconds * running
    parameters = casadi.vertcat(start, casadi.vec(reference), casadi.vec(obstacles))
    problem = {"x": casadi.vec(plan), "p": parameters, "f": cost, "g": casadi.vec(changes)}
    ipopt = {"print_level": 0, "sb": "yes", "tol": 1e-4, "max_iter": 50, "mu_init": 1e-4}
    return casadi.nlpsol("mpc", "ipopt", problem, {"print_time": False, "ipopt": ipopt})
