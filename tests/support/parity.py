"""Play a recording from real Habitat through PointNav-v0, and measure how much of it agrees."""

import gzip
import json
from collections import defaultdict
from pathlib import Path

import gymnasium
import numpy as np

from habitat_ext.task import GOAL

RECORDINGS = Path(__file__).parents[1] / "recordings"
LEAST_AGREEMENT = defaultdict(lambda: 0.97, depth=0.98, rgb=0.93, scores=0.95)


def shortfalls(recording, episodes, scenes, backend="builtin"):
    recorded = json.loads(gzip.decompress(recording.read_bytes()))
    frame_file = recording.with_name(recording.name.replace(".json.gz", ".frames.npz"))
    frames = dict(np.load(frame_file)) if frame_file.exists() else {}
    task = recorded.get("task") or {name: recorded[name] for name in ("resolution", "sliding")}
    names = sorted({run["scene"] for run in recorded["runs"]})
    agreement = defaultdict(list)
    with gymnasium.make(
        "habitat_ext:PointNav-v0",
        episodes=episodes or scenes.parent / recorded["episodes"],
        scenes=scenes,
        only_scenes=names,
        backend=backend,
        **task,
    ) as env:
        for number, run in enumerate(recorded["runs"]):
            steps = _play(env, run)
            for name, agrees in _compare(run, steps).items():
                agreement[name].extend(agrees)
            for key in [key for key in frames if key.startswith(f"{number}/")]:
                _, step, sensor = key.split("/")
                error = abs(steps[int(step)][0][sensor] - frames[key].astype(np.float32)).max(2)
                agreement[sensor].append(np.mean(error <= (24 if sensor == "rgb" else 0.002)))
    shares = {name: np.mean(agrees) for name, agrees in agreement.items()}
    return {name: share for name, share in shares.items() if share < LEAST_AGREEMENT[name]}


def _play(env, run):
    observation, info = env.reset(options={name: run[name] for name in ("scene", "episode_id")})
    steps = [(observation, info)]
    for action in run["actions"]:
        observation, reward, _, _, info = env.step(np.array(action, env.action_space.dtype))
        steps.append((observation, info | {"reward": reward}))
    return steps


def _compare(run, steps):
    def error(name, first=0):
        return abs(np.array([info[name] for _, info in steps[first:]], float) - run[name])

    ours, theirs = (
        goal[:, 0] * np.exp(1j * goal[:, 1])
        for goal in (np.array([observation[GOAL] for observation, _ in steps]), np.array(run[GOAL]))
    )
    last = steps[-1][1]
    return {
        "position": np.linalg.norm(error("position"), axis=1) < 0.02,
        "goal": abs(ours - theirs) < 0.02,
        "geodesic": error("distance_to_goal") < 0.02 + 0.005 * np.array(run["distance_to_goal"]),
        "reward": error("reward", 1) < 0.02,
        **({"collided": error("collided", 1) == 0} if "collided" in run else {}),
        "scores": [all(abs(last[n] - run[n]) < 0.01 for n in ("success", "spl", "soft_spl"))],
    }
