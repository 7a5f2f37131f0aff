"""A batch of robots, each with a path and obstacles of its own."""

from pathlib import Path

import numpy as np

from driving.tracking import paths, task
from driving.tracking.paths import Paths, in_frame
from driving.tracking.task import OBSTACLES, STEP, Robot, TrackingTask, wrapped
from ipk.agent import Array
from ipk.randomness import Streams

STEADY_METRES = 1.5  # the end of the path, by which the obstacles are past
TIME_ALLOWED = 2.5  # times what the path takes at the reference speed
OBSTACLE_SPEEDS = 0.1, 0.35
OBSTACLE_DRIFT = np.array([0.01, 0.03])  # of speed and turn rate, each step
OBSTACLE_TURN_MEMORY = 0.9
NOWHERE = 1e6

EPISODE = np.dtype(
    [
        ("pose", "f8", 3),
        ("speeds", "f8", 2),
        ("metres", "f8"),  # along the path
        ("offset", "f8"),
        ("angle", "f8"),
        ("obstacles", "f8", (OBSTACLES, 3)),  # their poses
        ("obstacle_speeds", "f8", (OBSTACLES, 2)),
        ("radii", "f8", OBSTACLES),
        ("steps", "i8"),
        ("least_clearance", "f8"),
        ("sums", "f8", 3),  # of the offset, the speed's error and the accelerations, all unsigned
        ("steady", "f8", 2),  # the sum of the offset and the count of steps, at the path's end
    ]
)


def moved(poses: Array, speeds: Array) -> Array:
    """One step of a differential drive."""
    speed, turn = np.moveaxis(STEP * speeds, -1, 0)
    middle = poses[..., 2] + turn / 2
    return poses + np.stack([speed * np.cos(middle), speed * np.sin(middle), turn], -1)


class World:
    def __init__(self, settings: TrackingTask, count: int) -> None:
        self.task = settings
        self._files = {
            name: paths.from_file(Path(name))
            for name in settings.paths
            if name not in ("straight", "curved")
        }
        built_in = paths.built_in(False, np.random.default_rng(0))
        self.paths = Paths(count, max(map(len, [built_in, *self._files.values()])))
        self.episodes = np.zeros(count, EPISODE)
        self.random = Streams(np.zeros(count))

    def begin(self, row: int, seed: int) -> None:
        random = np.random.default_rng(seed)
        name = self.task.paths[random.integers(len(self.task.paths))]
        self.paths.set(
            row,
            self._files[name] if name in self._files else paths.built_in(name == "curved", random),
        )
        self.random.counters[row] = random.integers(2**63)
        self.episodes[row] = np.zeros((), EPISODE)
        episode = self.episodes[row]
        episode["offset"], episode["angle"] = random.uniform(-0.3, 0.3, 2)
        episode["pose"] = self._beside(row, 0.0, episode["offset"], episode["angle"])
        episode["least_clearance"] = task.SENSOR_RANGE
        episode["obstacles"] = NOWHERE
        if self.task.obstacles and self.paths.lengths[row] >= paths.BUILT_IN_METRES / 2:
            self._place_obstacles(row, random)

    def _place_obstacles(self, row: int, random: np.random.Generator) -> None:
        """One stands on or beside the path, and one is bound to cross it just as we get there."""
        episode = self.episodes[row]
        standing, crossing = random.uniform(0.3, 0.55, 2) * min(
            self.paths.lengths[row], paths.BUILT_IN_METRES
        )
        speed = random.uniform(*OBSTACLE_SPEEDS)
        angle = random.choice([-1, 1]) * random.uniform(np.pi / 3, 5 * np.pi / 6)
        x, y, heading = self._beside(row, crossing, 0.0, angle)
        run_up = speed * (crossing / task.REFERENCE_SPEED + random.uniform(-2, 2))
        episode["obstacles"] = (
            self._beside(row, standing, random.uniform(-1.2, 1.2), 0.0),
            (x - run_up * np.cos(heading), y - run_up * np.sin(heading), heading),
        )
        episode["obstacle_speeds"][1, 0] = speed
        episode["radii"] = random.uniform(0.15, 0.35, OBSTACLES)
        if np.linalg.norm(episode["obstacles"][1, :2] - episode["pose"][:2]) < 2:
            self._place_obstacles(row, random)

    def _beside(self, row: int, metres: float, left: float, angle: float) -> tuple[float, ...]:
        x, y, direction, _ = self.paths.at(np.array([[metres]]), np.array([row]))[0, 0]
        return x - left * np.sin(direction), y + left * np.cos(direction), direction + angle

    def advance(self, actions: Array) -> Array:
        """Returns the rewards."""
        now, noise = self.episodes, self.random.normal(4)
        speeds = (now["speeds"] + STEP * task.TOP_ACCELERATIONS * actions).clip(
            -task.TOP_SPEEDS, task.TOP_SPEEDS
        )
        accelerations = (speeds - now["speeds"]) / (STEP * task.TOP_ACCELERATIONS)
        now["speeds"] = speeds
        now["pose"] = moved(
            now["pose"], speeds + self.task.noise * task.ACTUATION_NOISE * noise[:, :2]
        )
        mover = (
            now["obstacle_speeds"][:, 1] * [1, OBSTACLE_TURN_MEMORY] + OBSTACLE_DRIFT * noise[:, 2:]
        )
        mover[:, 0] = mover[:, 0].clip(*OBSTACLE_SPEEDS)
        now["obstacle_speeds"][:, 1] = mover
        now["obstacles"] = moved(now["obstacles"], now["obstacle_speeds"])

        now["metres"], now["offset"], direction = self.paths.project(
            now["pose"][:, :2], now["metres"]
        )
        now["angle"] = wrapped(now["pose"][:, 2] - direction)
        now["steps"] += 1
        gaps = np.linalg.norm(now["obstacles"][..., :2] - now["pose"][:, None, :2], axis=2)
        now["least_clearance"] = np.minimum(
            now["least_clearance"], (gaps - now["radii"] - task.RADIUS).min(1)
        )
        late = speeds[:, 0] * np.cos(now["angle"]) - task.REFERENCE_SPEED
        now["sums"] += abs(np.column_stack([now["offset"], late, abs(accelerations).mean(1)]))
        is_steady = now["metres"] > self.paths.lengths - STEADY_METRES
        now["steady"] += is_steady[:, None] * np.column_stack([abs(now["offset"]), is_steady])
        reward = task.tracking_reward(Robot(now["offset"], now["angle"], *speeds.T), actions)
        return reward - task.COLLISION_PENALTY * self.has_collided

    @property
    def has_collided(self) -> Array:
        return self.episodes["least_clearance"] < 0

    def endings(self) -> tuple[Array, Array]:
        """Terminated and truncated. The path's end truncates, or it would pay never to reach it."""
        now = self.episodes
        failed = self.has_collided | (abs(now["offset"]) > task.LOST_AT)
        is_late = now["steps"] * STEP > TIME_ALLOWED * self.paths.lengths / task.REFERENCE_SPEED
        return failed, ~failed & (is_late | (now["metres"] >= self.paths.lengths))

    def observe(self) -> dict[str, Array]:
        """Its noise follows from the step, so that looking again changes nothing."""
        now = self.episodes
        noise = self.task.noise * Streams(~self.random.counters).normal(3 + 4 * OBSTACLES)
        pose = now["pose"] + task.POSE_NOISE * noise[:, :3]
        metres, offset, direction = self.paths.project(pose[:, :2], now["metres"])
        ahead, heading = self.paths.at(metres[:, None] + task.PREVIEW), pose[:, 2:]
        path = [
            in_frame(ahead[..., :2] - pose[:, None, :2], heading),
            wrapped(ahead[..., 2] - heading),
            ahead[..., 3],
        ]

        courses, true_heading = now["obstacles"][..., 2], now["pose"][:, 2:]
        velocities = now["obstacle_speeds"][..., :1] * np.stack(
            [np.cos(courses), np.sin(courses)], 2
        )
        places = now["obstacles"][..., :2] - now["pose"][:, None, :2]
        motion = np.dstack([in_frame(places, true_heading), in_frame(velocities, true_heading)])
        motion += task.OBSTACLE_NOISE * noise[:, 3:].reshape(motion.shape)
        present = np.linalg.norm(places, axis=2) < task.SENSOR_RANGE
        seen = {
            "robot": np.column_stack([offset, wrapped(pose[:, 2] - direction), now["speeds"]]),
            "path": np.dstack(path),
            "obstacles": np.dstack([present, motion, now["radii"]]) * present[..., None],
        }
        return {name: values.astype(np.float32) for name, values in seen.items()}

    def metrics(self) -> dict[str, Array]:
        """An episode that never reaches the path's end gives its whole mean as its steady error."""
        now = self.episodes.copy()
        offset, late, roughness = now["sums"].T / np.maximum(1, now["steps"])
        steady_sum, steady_steps = now["steady"].T
        return {
            "success": 1.0 * ((now["metres"] >= self.paths.lengths) & ~self.endings()[0]),
            "collision": 1.0 * self.has_collided,
            "collided": self.has_collided,
            "steady_error": np.where(
                steady_steps > 0, steady_sum / np.maximum(1, steady_steps), offset
            ),
            "tracking_error": offset,
            "speed_error": late,
            "least_clearance": now["least_clearance"],
            "time": STEP * now["steps"],
            "roughness": roughness,
        }
