"""Keep the goal up to date without GPS, from the actions and from consecutive RGB-D frames."""

import numpy as np

from habitat_ext.agent.alignment import AHEAD, BOW, LEFT, TURN
from habitat_ext.agent.egomotion import estimate_motion
from habitat_ext.agent.frames import Reducer, straightened
from habitat_ext.noise.motion import commanded, error_model
from habitat_ext.task import GOAL, LAST_TURN, START_GOAL, Task
from ipk.agent import Array, Observation, State
from ipk.errors import UsageError

POSE, FRAME = "pose", "frame"
CALIBRATION = "calibration"  # the depth camera's bow, and the precision that the episode has won
LEAST_STD = 0.005  # metres or radians
CLIMB_STD = 0.05  # metres in a step
BOW_STD = 0.01  # inverse metres, before any frame is seen


def moved_by(poses: Array, motions: Array) -> Array:
    """Both are metres ahead, metres to the left and radians; a motion's turn comes last."""
    ahead, left, turn = motions.T
    sin, cos = np.sin(poses[:, 2]), np.cos(poses[:, 2])
    return poses + np.stack([cos * ahead - sin * left, sin * ahead + cos * left, turn], 1)


def goal_from(poses: Array, start_goal: Array) -> Array:
    """The distance and bearing from each pose, given those from the start."""
    offset = start_goal[:, 0] * np.exp(1j * start_goal[:, 1]) - (poses[:, 0] + 1j * poses[:, 1])
    return np.stack([abs(offset), np.angle(offset * np.exp(-1j * poses[:, 2]))], 1, dtype="f4")


class DeadReckoning:
    """It takes every action to have had its mean effect."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def initial_state(self, count: int) -> State:
        return {POSE: np.zeros((count, 3))}

    def update(
        self, observation: Observation, state: State, actions: Array | None
    ) -> tuple[Observation, State]:
        """What the goal sensors of a task with GPS would read, and the new state."""
        metres = radians = np.zeros(len(state[POSE]))
        if actions is not None:
            metres, radians, _ = self.task.decode(actions)
        motions, state = self.motions(observation, state, metres, radians)
        poses = moved_by(state[POSE], motions)
        sensed = {GOAL: goal_from(poses, observation[START_GOAL])}
        if self.task.motion_noise:
            sensed[LAST_TURN] = motions[:, [TURN]].astype(np.float32)
        return sensed, state | {POSE: poses}

    def motions(
        self, observation: Observation, state: State, metres: Array, radians: Array
    ) -> tuple[Array, State]:
        wanted, (error, _) = commanded(metres, radians), error_model(metres, radians)
        return wanted + self.task.motion_noise * error * wanted.any(1, keepdims=True), state


class VisualOdometry(DeadReckoning):
    """It corrects that guess by aligning frames, and calibrates the depth camera as it goes."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        if "depth" not in task.sensors:
            raise UsageError("Visual odometry needs the depth sensor.")
        self._reduce = Reducer(task)

    def initial_state(self, count: int) -> State:
        frames = np.zeros((count, *self._reduce.shape), np.float32)
        return super().initial_state(count) | {FRAME: frames, CALIBRATION: np.zeros((count, 2))}

    def motions(
        self, observation: Observation, state: State, metres: Array, radians: Array
    ) -> tuple[Array, State]:
        motions, _ = super().motions(observation, state, metres, radians)
        stds = (self.task.motion_noise * abs(error_model(metres, radians)[1])).clip(LEAST_STD)
        colours = observation.get("rgb", [None] * len(motions))
        frames = np.stack(list(map(self._reduce, observation["depth"], colours)))
        camera, calibration = self._reduce.camera, state[CALIBRATION].copy()
        for row in np.flatnonzero(motions.any(1)):
            bow, precision = calibration[row]
            pair = [straightened(each[row], camera, bow) for each in (state[FRAME], frames)]
            guess = np.array([*motions[row], 0, 0])
            std = np.array([*stds[row], CLIMB_STD, (BOW_STD**-2 + precision) ** -0.5])
            guesses = self._with_collision(guess, std, metres[row])
            estimate, variances = estimate_motion(pair[0], pair[1], camera, *guesses)
            motions[row] = estimate[[AHEAD, LEFT, TURN]]
            calibration[row] = bow + estimate[BOW], 1 / variances[BOW] - BOW_STD**-2
        return motions, state | {FRAME: frames, CALIBRATION: calibration}

    def _with_collision(self, mean: Array, std: Array, metres: float) -> tuple[Array, Array]:
        """A step forward has a second guess, in which a wall cuts it short."""
        if not metres:
            return mean[None], std[None]
        means, stds = np.stack([mean, mean]), np.stack([std, std])
        means[1, [AHEAD, LEFT]] /= 5
        stds[1, [AHEAD, LEFT]] = metres / 3, (metres if self.task.sliding else std[LEFT]) / 3
        return means, stds
