"""RGB-D steps a second under random actions, with resets and geodesics."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import gymnasium
import numpy as np

from benchmarks.work.timing import rate
from habitat_ext.task import Task

ODDS = 0.01, 0.59, 0.2, 0.2  # an episode lasts 100 steps on average
ENVS = 64


def ours(data, resolution, seconds):
    envs = gymnasium.make_vec("habitat_ext:PointNav-v0", ENVS, **data, resolution=resolution)
    envs.reset(seed=0)
    random = np.random.default_rng(0)
    return ENVS * rate(lambda: envs.step(random.choice(4, ENVS, p=ODDS)), seconds)


def ours_alone(data, resolution, seconds):
    env = gymnasium.make("habitat_ext:PointNav-v0", **data, resolution=resolution)
    env.reset(seed=0)
    return _played(lambda action: any(env.step(action)[2:4]), env.reset, seconds)


def habitat_lab(data, resolution, seconds, processes):
    """Each process runs free, so that Habitat pays for no exchange between them."""
    spawn = get_context("spawn")
    with spawn.Manager() as manager, ProcessPoolExecutor(processes, spawn) as pool:
        ready = manager.Barrier(processes, timeout=600)
        work = [pool.submit(_in_lab, data, resolution, seconds, ready) for _ in range(processes)]
        return sum(each.result() for each in work)


def _in_lab(data, resolution, seconds, ready):
    import habitat

    from tests.support.habitat_lab import lab_config

    config = lab_config(Task(resolution), data["episodes"], data["scenes"])
    with habitat.config.read_write(config):
        config.habitat.dataset.content_scenes = data["only_scenes"]
    with habitat.Env(config) as env:
        env.reset()
        ready.wait()
        return _played(lambda action: env.step(action) and env.episode_over, env.reset, seconds)


def _played(ends_episode, reset, seconds):
    actions = iter(np.random.default_rng(0).choice(4, 10**6, p=ODDS).tolist())
    return rate(lambda: ends_episode(next(actions)) and reset(), seconds, warm_up=5)
