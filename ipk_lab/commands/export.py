"""`ipk export`."""

from argparse import ArgumentParser
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import torch
from gymnasium.vector.utils import create_empty_array

from ipk.adapter import AdaptedAgent, as_tensors
from ipk.checkpoint import write_atomically
from ipk.errors import UsageError
from ipk.export import STYLE, to_onnx
from ipk_lab.agents import build_agent, find_agent, names_function, stored_config
from ipk_lab.config import POINTNAV
from ipk_lab.display import console
from ipk_lab.domain import domain_of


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
    record = find_agent(options.agent)
    if "weights" not in record or (config := stored_config(record)).env == POINTNAV:
        raise UsageError("Only trained agents of the driving and gymnasium tasks can be exported.")
    if names_function(config.prior):
        raise UsageError(f"The prior {config.prior} is Python code, which ONNX cannot hold.")
    with closing(domain_of(config).make_env(1)) as env:
        agent = build_agent(record, config, env, torch.device("cpu"))
        example = as_tensors(create_empty_array(env.single_observation_space))
    assert isinstance(agent, AdaptedAgent)
    if agent.adapter.problem.style_column is not None:
        example[STYLE] = torch.zeros(1)
    write_atomically(options.out, to_onnx(agent, example))
    inputs = ", ".join(f"{name} {tuple(part.shape)}" for name, part in example.items())
    console.print(f"{options.out} takes {inputs} as float32, and gives action.")
