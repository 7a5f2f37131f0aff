"""Make tests/recordings again: a generated house, played in real habitat-lab.

Run it with a Python that has Habitat: python -m tests.record
"""

import gzip
import json
import tempfile
from pathlib import Path

import habitat
import numpy as np

from baselines.oracle import Oracle
from habitat_ext.episodes import write_episodes
from habitat_ext.generate.dataset import write_house
from habitat_ext.generate.splits import HouseSplit
from habitat_ext.json_file import read_json
from habitat_ext.task import GOAL, Task
from habitat_ext.vector_env import PointNavVectorEnv
from ipk.randomness import Streams
from tests.support.habitat_lab import lab_config

FOLDER = Path(__file__).parent / "recordings"
EPISODES = FOLDER / "episodes.json.gz"
WIDE = {"resolution": [45, 80], "hfov": 70, "camera_height": 0.88, "camera_tilt": -20}
TASKS = {
    "standard": {"resolution": 64},
    "continuous": {"actions": "continuous", **WIDE},
}
FRAME_EVERY = 60


def choose_house():
    """The first with stairs, and two episodes that take them among four."""
    with tempfile.TemporaryDirectory() as root:
        split = HouseSplit(Path(root), "recorded", 100, 100)
        for index in range(split.houses):
            write_house(split, index)
            entries = sorted(read_json(split.shard(index))["episodes"], key=_rise)
            if _rise(entries[-2]) > 2:
                break
        for suffix in ".glb", ".navmesh":
            made = (split.scenes / split.scene_id(index)).with_suffix(suffix)
            (FOLDER / f"house{suffix}").write_bytes(made.read_bytes())
    write_episodes(
        EPISODES, [each | {"scene_id": "house.glb"} for each in entries[:2] + entries[-2:]]
    )


def _rise(entry):
    return abs(entry["start_position"][1] - entry["goals"][0]["position"][1])


def clumsy_actions(settings, episode_id, random):
    """The oracle's, with stretches of walking blindly on, so that walls are hit."""
    env = PointNavVectorEnv(1, EPISODES, FOLDER, **settings)
    oracle = Oracle(env.navigation)
    observation, _ = env.reset(options={"episode_id": episode_id})
    actions, over = [], False
    while not over:
        (action,), _ = oracle.act(observation, oracle.initial_state(1), Streams([0]))
        if len(actions) % 50 >= 42:
            action = env.task.encode(np.array([1]))[0]
        if env.task.actions == "continuous" and action[2] < 0:
            action = np.append(0.85 * action[:2] + random.uniform(-0.15, 0.15, 2), -1).round(3)
        observation, _, stopped, timed_out, _ = env.step_without_reset(np.array([action]))
        actions.append(action.tolist())
        over = stopped[0] or timed_out[0]
    return actions


def lab_action(action):
    if isinstance(action, int):
        return action
    forward, turn, _ = action
    velocities = {"linear_velocity": forward, "angular_velocity": turn}
    return {"action": "velocity_control", "action_args": velocities}


def record(name, settings):
    runs, frames, random = [], {}, np.random.default_rng(0)
    with habitat.Env(lab_config(Task(**settings), EPISODES, FOLDER)) as env:
        for number in range(len(env.episodes)):
            observation = env.reset()
            actions = clumsy_actions(settings, env.current_episode.episode_id, random)
            run = {"scene": "house", "episode_id": env.current_episode.episode_id}
            run |= {"actions": actions, "position": [], GOAL: [], "distance_to_goal": []}
            run |= {"reward": [], "collided": []}
            for step, action in enumerate([None, *actions]):
                if step:
                    observation = env.step(lab_action(action))
                metrics = env.get_metrics()
                run["position"].append(env.sim.get_agent_state().position.tolist())
                run[GOAL].append(observation[GOAL].tolist())
                run["distance_to_goal"].append(float(metrics["distance_to_goal"]))
                if step:
                    bonus = 2.5 * metrics["success"] - 0.01
                    run["reward"].append(float(metrics["distance_to_goal_reward"] + bonus))
                    run["collided"].append(bool(env.sim.previous_step_collided))
                if step % FRAME_EVERY == 0:
                    frames[f"{number}/{step}/rgb"] = observation["rgb"]
                    frames[f"{number}/{step}/depth"] = observation["depth"].astype(np.float16)
            if "actions" in settings:  # under velocity control, habitat-lab reports no collision
                del run["collided"]
            runs.append(run | {key: float(metrics[key]) for key in ("success", "spl", "soft_spl")})
    text = json.dumps({"task": settings, "runs": runs})
    rounded = json.dumps(json.loads(text, parse_float=lambda number: round(float(number), 4)))
    (FOLDER / f"{name}.json.gz").write_bytes(gzip.compress(rounded.encode(), mtime=0))
    np.savez_compressed(FOLDER / f"{name}.frames.npz", **frames)


if __name__ == "__main__":
    choose_house()
    for name, settings in TASKS.items():
        record(name, settings)
