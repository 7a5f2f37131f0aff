"""An agent as one ONNX graph: a trace of its own `act`, whose NumPy torch follows too."""

import logging
import warnings
from typing import Any

import numpy as np
import torch
from onnxscript import opset18 as onnx
from torch import Tensor, nn

from ipk.agent import Agent, Array, Observation, State
from ipk.mdsac import STYLE
from ipk.randomness import Streams

OBSERVATION, UNIFORM, ACTION = "observation", "uniform", "action"
STATE, NEXT_STATE = "state.", "next_state."


class _GivenDraws(Streams):
    def __init__(self, numbers: Array) -> None:
        self._numbers, self.used = numbers, 0

    def uniform(self, size: int = 1) -> Array:
        self.used += size
        return self._numbers[:, self.used - size : self.used]


def _decide(agent: Agent, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
    given = {name: each.numpy() for name, each in inputs.items()}
    remembered = [name.removeprefix(STATE) for name in inputs if name.startswith(STATE)]
    state = {name: given.pop(STATE + name) for name in remembered}
    state |= {name: given.pop(name) for name in [STYLE] if name in given}
    draws = _GivenDraws(given.pop(UNIFORM, np.zeros((1, 0))))
    action, state = agent.act(given.get(OBSERVATION, given), state, draws)
    outputs = {ACTION: action} | {NEXT_STATE + name: state[name] for name in remembered}
    return {name: torch.as_tensor(values).clone() for name, values in outputs.items()}


class _Trace(nn.Module):
    """torch.export loses the values of NumPy's constants, so torch.compile captures the graph."""

    def __init__(self, agent: Agent, inputs: dict[str, Tensor]) -> None:
        super().__init__()

        def capture(graph: nn.Module, arguments: list[Tensor]) -> Any:
            self._graph, self._arguments = graph, arguments
            self._results = graph(*arguments)
            return lambda *_: self._results

        torch.compiler.reset()
        outputs = torch.compile(_decide, backend=capture, fullgraph=True, dynamic=False)(
            agent, inputs
        )
        self._inputs, self.outputs = inputs, outputs

    def forward(self, *tensors: Tensor) -> list[Tensor]:
        given = dict(zip(map(id, self._inputs.values()), tensors, strict=True))
        results = self._graph(*(given.get(id(each), each) for each in self._arguments))
        found = dict(zip(map(id, self._results), results, strict=True))
        return [found[id(each)] for each in self.outputs.values()]


def _hypot(a: Any, b: Any) -> Any:
    return onnx.Sqrt(onnx.Add(onnx.Mul(a, a), onnx.Mul(b, b)))


def graph_inputs(agent: Agent, observation: Observation, state: State) -> dict[str, Array]:
    """Examples for one robot, with as many random numbers as the agent draws in a step."""
    inputs = observation if isinstance(observation, dict) else {OBSERVATION: observation}
    draws = _GivenDraws(np.full((1, 99), 0.5))
    agent.act(observation, state, draws)
    inputs = inputs | {STATE + name: values for name, values in state.items()}
    return inputs | ({UNIFORM: np.full((1, draws.used), 0.5)} if draws.used else {})


def to_onnx(agent: Agent, inputs: dict[str, Array]) -> bytes:
    tensors = {name: torch.tensor(values) for name, values in inputs.items()}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists what torchvision would add
    with warnings.catch_warnings(), torch.no_grad(), torch._dynamo.config.patch(allow_rnn=True):
        warnings.simplefilter("ignore")  # of torch's own internals
        trace = _Trace(agent, tensors).eval()
        program = torch.onnx.export(
            # Left to it, the ONNX exporter would not promote the types of NumPy's operations.
            torch.export.export(trace, tuple(tensors.values())).run_decompositions(),
            input_names=list(inputs),
            output_names=list(trace.outputs),
            custom_translation_table={torch.ops.aten.hypot.default: _hypot},
            verbose=False,
        )
    assert program
    return program.model_proto.SerializeToString()
