"""Keep the goal up to date without GPS, from the actions and from consecutive RGB-D frames."""

import numpy as np

from habitat_ext.agent.alignment import AHEAD, LEFT, LENS, TURN, UP
from habitat_ext.agent.compass import Belief, corrected, wall_direction
from habitat_ext.agent.egomotion import estimate_motion
from habitat_ext.agent.frames import DISTORTIONS, Reducer, straightened
from habitat_ext.noise.motion import commanded, error_model
from habitat_ext.task import GOAL, LAST_TURN, START_GOAL, Task
from ipk.agent import Array, Observation, State
from ipk.errors import UsageError

POSE, FRAME = "pose", "frame"
WALLS, COVARIANCE, PATIENCE = "walls", "covariance", "patience"
LENS_ERRORS = "lens_errors"  # the depth camera's distortions, and their precisions
LEAST_STD = 0.005  # metres or radians
CLIMB_STD = 0.05  # metres in a step
LENS_STD = 0.01  # inverse metres, before any frame is seen
MATCH_DOUBT = 3.0  # a match's true variance over the one that it reports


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
        after = state | self._advanced(observation, state, metres, radians)
        sensed = {GOAL: goal_from(after[POSE], observation[START_GOAL])}
        if self.task.motion_noise:
            sensed[LAST_TURN] = (after[POSE] - state[POSE])[:, [TURN]].astype(np.float32)
        return sensed, after

    def _advanced(
        self, observation: Observation, state: State, metres: Array, radians: Array
    ) -> State:
        return {POSE: moved_by(state[POSE], self._expected(metres, radians))}

    def _expected(self, metres: Array, radians: Array) -> Array:
        wanted, (error, _) = commanded(metres, radians), error_model(metres, radians)
        return wanted + self.task.motion_noise * error * wanted.any(1, keepdims=True)


class VisualOdometry(DeadReckoning):
    """It corrects that guess by aligning frames, and calibrates the depth camera as it goes."""

    def __init__(self, task: Task, by_walls: bool) -> None:
        super().__init__(task)
        if "depth" not in task.sensors:
            raise UsageError("Visual odometry needs the depth sensor.")
        self._reduce, self._by_walls = Reducer(task), by_walls

    def initial_state(self, count: int) -> State:
        shapes = {LENS_ERRORS: (2, DISTORTIONS), WALLS: (), COVARIANCE: (4, 4), PATIENCE: ()}
        state = {name: np.zeros((count, *shape)) for name, shape in shapes.items()}
        state[FRAME] = np.zeros((count, *self._reduce.shape), np.float32)
        return super().initial_state(count) | state

    def _advanced(
        self, observation: Observation, state: State, metres: Array, radians: Array
    ) -> State:
        guesses = self._expected(metres, radians)
        stds = (self.task.motion_noise * abs(error_model(metres, radians)[1])).clip(LEAST_STD)
        colours = observation.get("rgb", [None] * len(guesses))
        after = {name: values.copy() for name, values in state.items() if name != FRAME}
        after[FRAME] = np.stack(list(map(self._reduce, observation["depth"], colours, strict=True)))
        for row, guess in enumerate(guesses):
            frames, lens = (state[FRAME][row], after[FRAME][row]), after[LENS_ERRORS][row]
            pose_and_walls = np.append(state[POSE][row], state[WALLS][row])
            belief = Belief(pose_and_walls, state[COVARIANCE][row], state[PATIENCE][row])
            if guess.any():
                motion, covariance, lens[:] = self._aligned(
                    frames, lens, guess, stds[row], metres[row]
                )
                belief = predicted(belief, motion, MATCH_DOUBT * covariance)
            if self._by_walls:
                frame = straightened(frames[1], self._reduce.camera, lens[0])
                belief = corrected(belief, *wall_direction(frame, self._reduce.camera))
            after[POSE][row], after[WALLS][row] = belief.mean[:3], belief.mean[3]
            after[COVARIANCE][row], after[PATIENCE][row] = belief.covariance, belief.patience
        return after

    def _aligned(
        self, frames: tuple[Array, Array], lens: Array, guess: Array, std: Array, metres: float
    ) -> tuple[Array, Array, Array]:
        """The motion, its covariance, and what is now known of the lens."""
        camera, (amounts, precisions) = self._reduce.camera, lens
        before, after = (straightened(frame, camera, amounts) for frame in frames)
        means = np.array([[*guess, 0, *np.zeros(DISTORTIONS)]])
        stds = np.array([[*std, CLIMB_STD, *(LENS_STD**-2 + precisions) ** -0.5]])
        if metres:  # a second guess, in which a wall cuts the step short
            means, stds = means.repeat(2, 0), stds.repeat(2, 0)
            means[1, [AHEAD, LEFT]] /= 5
            stds[1, [AHEAD, LEFT]] = metres / 3, (metres if self.task.sliding else std[LEFT]) / 3
        estimate, covariance = estimate_motion(before, after, camera, means, stds)
        lens = np.stack(
            [amounts + estimate[LENS:], 1 / covariance.diagonal()[LENS:] - LENS_STD**-2]
        )
        lens[1] = lens[1].clip(0)
        return estimate[:UP], covariance[:UP, :UP], lens


def predicted(belief: Belief, motion: Array, covariance: Array) -> Belief:
    pose = moved_by(belief.mean[None, :3], motion[None])[0]
    by_belief, (ahead, left, _) = np.eye(4), pose - belief.mean[:3]
    by_belief[[AHEAD, LEFT], TURN] = -left, ahead
    sin, cos = np.sin(belief.mean[TURN]), np.cos(belief.mean[TURN])
    by_motion = np.array([(cos, -sin, 0), (sin, cos, 0), (0, 0, 1), (0, 0, 0)])
    spread = by_belief @ belief.covariance @ by_belief.T + by_motion @ covariance @ by_motion.T
    return Belief(np.append(pose, belief.mean[3]), spread, belief.patience)
