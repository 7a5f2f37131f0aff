"""The time of one driving decision: an exported agent in onnxruntime, the rule and the MPC.

Each drives the same scenarios, one robot at a time, on one core.
"""

import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import onnxruntime
import torch

from ipk_lab.agents import build_agent
from ipk_lab.cli import main
from ipk_lab.domain import domain_of
from ipk_lab.records import find_agent, stored_config
from ipk_lab.scoring import means, play


class Exported:
    def __init__(self, run):
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        with tempfile.TemporaryDirectory() as folder:
            main(["export", run, "--out", file := str(Path(folder, "agent.onnx"))])
            self.session = onnxruntime.InferenceSession(file, settings)
        names = {each.name for each in self.session.get_inputs()}
        self.style = {name: np.zeros(1, np.float32) for name in names & {"style"}}

    def initial_state(self, count):
        return {}

    def act(self, observation, state, random):
        return self.session.run(None, observation | self.style)[0], state


class Timed:
    def __init__(self, agent):
        self.agent, self.initial_state, self.seconds = agent, agent.initial_state, []

    def act(self, *given):
        start = time.perf_counter()
        decision = self.agent.act(*given)
        self.seconds.append(time.perf_counter() - start)
        return decision


parser = ArgumentParser(description=__doc__)
parser.add_argument("runs", nargs="+", help="of one driving task")
parser.add_argument("--count", type=int, default=10, help="scenarios")
options = parser.parse_args()
torch.set_num_threads(1)

config = stored_config(find_agent(options.runs[0]))
domain = domain_of(config)
env = domain.make_env(1)
agents = {f"{run} in onnxruntime": Exported(run) for run in options.runs}
for name in options.runs[0], "rule", "mpc":
    agents[name] = build_agent(find_agent(name), config, env, torch.device("cpu"))
for name, agent in agents.items():
    rows = play(timed := Timed(agent), domain, env, domain.trials(env, options.count, 0))
    times = 1000 * np.array(timed.seconds)
    print(
        f"{name}: mean {times.mean():.3f} ms, median {np.median(times):.3f} ms, 99th percentile "
        f"{np.percentile(times, 99):.3f} ms; success {means(rows, ['success'])['success']:.2f}"
    )
