"""An agent as one ONNX graph, from a task's observation to its action."""

import logging
import warnings
from collections.abc import Callable

import torch
from torch import Tensor, nn

from ipk.adapter import AdaptedAgent, Adapter, RuleAgent, SpaceAdapter
from ipk.agent import Agent
from ipk.errors import UsageError
from ipk.mdsac import MOST_STYLE, WithStyle
from ipk.prior import AgentPrior, Prior, Reversed, WithPrior

STYLE = "style"
Graph = Callable[[dict[str, Tensor]], Tensor]


class _Decision(nn.Module):
    def __init__(self, agent: AdaptedAgent, names: list[str]) -> None:
        super().__init__()
        self._names, self._actions = names, _actions(agent)
        self._space = adapter = agent.adapter
        while isinstance(adapter, WithPrior | WithStyle):
            self._space = adapter = adapter.inner

    def forward(self, *inputs: Tensor) -> Tensor:
        assert isinstance(self._space, SpaceAdapter)
        return self._space.scaled(self._actions(dict(zip(self._names, inputs, strict=True))))


def to_onnx(agent: AdaptedAgent, example: dict[str, Tensor]) -> bytes:
    """`example` names the inputs and fixes their shapes. M-DSAC needs `style` among them."""
    decision = _Decision(agent, list(example)).eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists what torchvision would add
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # of torch's own internals
        program = torch.onnx.export(
            decision,
            tuple(example.values()),
            input_names=list(example),
            output_names=["action"],
            dynamo=True,
            verbose=False,
        )
    assert program
    return program.model_proto.SerializeToString()


def _actions(agent: Agent) -> Graph:
    """From -1 to 1."""
    if isinstance(agent, RuleAgent):
        return agent.rule
    if isinstance(agent, AdaptedAgent):
        vectors, network = _vectors(agent.adapter), agent.network.requires_grad_(False)
        return lambda inputs: network.decide(vectors(inputs))
    raise UsageError("Only networks and the driving tasks' rules can be exported, as priors too.")


def _vectors(adapter: Adapter) -> Graph:
    if isinstance(adapter, SpaceAdapter):
        return lambda inputs: adapter.features({k: v for k, v in inputs.items() if k != STYLE})
    if isinstance(adapter, WithStyle):
        inner = _vectors(adapter.inner)
        neutral = torch.zeros(1)  # for a prior whose learner has no style
        return lambda inputs: torch.cat(
            [inner(inputs), inputs.get(STYLE, neutral)[:, None] / MOST_STYLE], 1
        )
    if isinstance(adapter, WithPrior):
        inner, mean = _vectors(adapter.inner), _suggestion(adapter.prior)
        no_spread = torch.zeros(1, adapter.problem.action_size)
        return lambda inputs: torch.cat([inner(inputs), mean(inputs), no_spread], 1)
    raise UsageError("Only agents of the driving and gymnasium tasks can be exported.")


def _suggestion(prior: Prior) -> Graph:
    if isinstance(prior, Reversed):
        mean, signs = _suggestion(prior.inner), torch.tensor(prior.signs)
        return lambda inputs: mean(inputs) * signs
    assert isinstance(prior, AgentPrior)
    return _actions(prior.agent)
