"""One agent on one scene's episodes, built in and under habitat-lab, with the time of its `act`.

Give the episodes as habitat-lab reads them, sharded by scene.
"""

import os
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

import habitat
import numpy as np

from ipk_lab.cli import main
from ipk_lab.intervals import interval
from ipk_lab.machine import use_threads
from ipk_lab.scoring import read_table
from ipk_lab.submission import habitat_agent

SCORES = "success", "spl"

parser = ArgumentParser(description=__doc__)
parser.add_argument("agent")
parser.add_argument("--protocol", default="challenge2020")
parser.add_argument("--episodes", required=True)
parser.add_argument("--scenes", required=True)
parser.add_argument("--only-scene", default="small_house")
options = parser.parse_args()

with tempfile.TemporaryDirectory() as out:
    flags = [f"--{name}={vars(options)[name]}" for name in ("protocol", "episodes", "scenes")]
    flags += ["--only-scenes", options.only_scene, "--num-envs", "8", "--out", out]
    main(["eval", options.agent, *flags])
    built_in = {row["episode_id"]: row for row in read_table(Path(out, "episodes.csv"))}

os.environ |= {"CHALLENGE_EPISODES": options.episodes, "CHALLENGE_SCENES": options.scenes}
config_file = str(Path(__file__).parents[1] / "scripts" / f"{options.protocol}.yaml")
agent, in_lab, seconds = habitat_agent(options.agent, config_file), {}, []
config = habitat.get_config(config_file, [f"habitat.dataset.content_scenes=[{options.only_scene}]"])
use_threads(1)
with habitat.Env(config) as env:
    env.episodes = [each for each in env.episodes if each.episode_id in built_in]
    for _ in env.episodes:
        observations = env.reset()
        agent.reset()
        while not env.episode_over:
            start = time.thread_time()
            action = agent.act(observations)
            seconds.append(time.thread_time() - start)
            observations = env.step(action)
        in_lab[env.current_episode.episode_id] = env.get_metrics()

print(f"{len(in_lab)} episodes")
for score in SCORES:
    ours, labs = (
        np.array([[float(rows[name][score]) for name in built_in]]) for rows in (built_in, in_lab)
    )
    low, high = interval(labs - ours)
    means = f"built in {ours.mean():.3f}, habitat-lab {labs.mean():.3f}"
    print(f"{score}: {means}; the difference is from {low:.3f} to {high:.3f}")
times = 1000 * np.array(seconds[2:])  # the first ones load kernels
print(
    f"act: mean {times.mean():.1f} ms of CPU time, 99th percentile {np.percentile(times, 99):.1f}"
)
