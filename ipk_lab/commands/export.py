"""`ipk export`."""

from argparse import ArgumentParser
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from gymnasium.vector.utils import create_empty_array

from ipk.checkpoint import write_atomically
from ipk.errors import UsageError
from ipk.mdsac import STYLE
from ipk_lab.agents import build_agent
from ipk_lab.config import TRACKING
from ipk_lab.display import console
from ipk_lab.domain import domain_of
from ipk_lab.records import find_agent, names_function, stored_config


def run(arguments: list[str]) -> None:
    parser = ArgumentParser(
        "ipk export",
        description="Write a trained agent, its prior included, as an ONNX file.",
        allow_abbrev=False,
    )
    parser.add_argument("agent", metavar="AGENT", help="a run folder or a checkpoint")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.onnx")
    options = parser.parse_args(arguments)
    if options.out.suffix != ".onnx":
        raise UsageError(f"--out must name a file that ends in .onnx, not {options.out}.")
    if not find_spec("onnxscript"):
        raise UsageError("Export needs the onnx extra: pip install 'ipk-nav[onnx]'.")
    from ipk.export import graph_inputs, to_onnx

    record = find_agent(options.agent)
    if "weights" not in record:
        raise UsageError(f"{options.agent} is not a trained agent.")
    config = stored_config(record)
    if names_function(config.prior) or (config.prior, config.env) == ("mpc", TRACKING):
        raise UsageError(f"The prior {config.prior} is code, which ONNX cannot hold.")
    with closing(domain_of(config).make_env(1)) as env:
        agent = build_agent(record, config, env, torch.device("cpu"))
        observation = create_empty_array(env.single_observation_space)
    inputs = graph_inputs(agent, observation, agent.initial_state(1))
    if config.learner == "mdsac":
        inputs[STYLE] = np.zeros(1, np.float32)
    write_atomically(options.out, to_onnx(agent, inputs))
    console.print(f"{options.out} gives an action and any next state. It takes:")
    for name, example in inputs.items():
        console.print(f"  {name}: {example.dtype} {example.shape}")
