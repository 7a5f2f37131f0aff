"""The recurrent actor-critic, and the agent that acts by it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from baselines.ddppo import narrow_lstm
from baselines.ddppo.compact import CompactEncoder
from baselines.ddppo.resnet import Backbone, ResNetEncoder
from habitat_ext.agent.motion import no_motion
from habitat_ext.agent.primitives import PrimitiveAgent
from habitat_ext.task import Primitive, Task
from ipk.agent import Array, Observation, State
from ipk.errors import require_positive
from ipk.graphs import Graphed

MEMORY = "memory"


@dataclass(frozen=True)
class NetworkConfig:
    """DD-PPO's network.

    Args:
        encoder: The compact encoder suits a CPU; the others are the DD-PPO paper's.
        width: The size of the encoded image.
        rnn: The kind of recurrent layer.
        memory: The size of each recurrent layer.
        layers: The number of recurrent layers.
        channel_order: The order in which a ResNet stacks the images.
    """

    encoder: Literal["compact"] | Backbone = "compact"
    width: int = 256
    rnn: Literal["lstm", "gru"] = "lstm"
    memory: int = 128
    layers: int = 1
    channel_order: tuple[Literal["rgb", "depth"], ...] = ("depth", "rgb")

    def __post_init__(self) -> None:
        require_positive(self, "width", "memory", "layers")


class Step(NamedTuple):
    sensed: dict[str, Tensor]
    logits: Tensor
    value: Tensor
    memory: Tensor


class ActorCritic(nn.Module):
    """The encoder's `sense` has no weights, so a rollout keeps its result, not the images."""

    def __init__(self, task: Task, config: NetworkConfig) -> None:
        super().__init__()
        self.task, self.config = task, config
        self.is_compact = config.encoder == "compact"
        self.encoder = (
            CompactEncoder(task, config.width)
            if config.encoder == "compact"
            else ResNetEncoder(task, config.encoder, config.width, config.channel_order)
        )
        self.rnn = (nn.LSTM if config.rnn == "lstm" else nn.GRU)(
            self.encoder.size, config.memory, config.layers
        )
        self.memory_shape = config.layers * (2 if config.rnn == "lstm" else 1), config.memory
        # The compact network's heads also see the present directly, which it learns to use sooner.
        features = config.memory + self.is_compact * self.encoder.size
        self.actor, self.critic = nn.Linear(features, len(Primitive)), nn.Linear(features, 1)
        for name, weight in self.rnn.named_parameters():
            (nn.init.orthogonal_ if "weight" in name else nn.init.zeros_)(weight)
        for head, gain in (self.actor, 0.01), (self.critic, 1.0):
            nn.init.orthogonal_(head.weight, gain)
            nn.init.zeros_(head.bias)
        if self.is_compact:  # or its first episodes would last four steps
            self.actor.bias.data[Primitive.STOP] = -3.0

    def step(self, inputs: dict[str, Tensor]) -> Step:
        """One step for each environment. `inputs` holds the observation and the agent's state."""
        sensed = self.encoder.sense(inputs)
        encoded = self.encoder(sensed)
        recalled, memory = self._recur(encoded[None], inputs[MEMORY])
        return Step(sensed, *self._heads(encoded, recalled[0]), memory)

    def forward(
        self, sensed: dict[str, Tensor], memory: Tensor, starts: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits and values along rollouts.

        `sensed` and `starts`, which marks the first step of each episode, are (steps, envs, ...).
        `memory` is the state before the first step.
        """
        steps, envs = starts.shape
        encoded = self.encoder({name: values.flatten(0, 1) for name, values in sensed.items()})
        later_start = torch.cat([torch.zeros_like(starts[:1]), starts[1:]])
        if self._is_narrow(memory):
            recalled = narrow_lstm.recur(
                self.rnn, encoded.view(steps, envs, -1), memory, later_start
            )[0].flatten(0, 1)
        else:
            recalled = self._recur_by_episode(encoded, memory, later_start)
        logits, values = self._heads(encoded, recalled)
        return logits.view(steps, envs, -1), values.view(steps, envs)

    def _is_narrow(self, memory: Tensor) -> bool:
        is_eager_cpu = memory.is_cpu and not torch.compiler.is_compiling()
        return (
            is_eager_cpu
            and self.config.rnn == "lstm"
            and narrow_lstm.pays(len(memory), self.config.memory)
        )

    def _recur_by_episode(self, encoded: Tensor, memory: Tensor, later_start: Tensor) -> Tensor:
        """Each new episode gets a column and an empty memory, so one fused call does for all."""
        (steps, envs), device = later_start.shape, later_start.device
        time = torch.arange(steps, device=device)[:, None]
        began = (time * later_start).cummax(0).values
        new_column = envs - 1 + later_start.flatten().cumsum(0).view(steps, envs)
        column = torch.where(
            began > 0, new_column.gather(0, began), torch.arange(envs, device=device)
        )
        columns, longest = envs + int(later_start.sum()), int((time - began).max()) + 1
        place = ((time - began) * columns + column).flatten()
        padded = encoded.new_zeros(longest * columns, encoded.shape[1])
        padded = padded.index_copy(0, place, encoded).view(longest, columns, -1)
        memory = torch.cat([memory, memory.new_zeros(columns - envs, *self.memory_shape)])
        return self._recur(padded, memory)[0].flatten(0, 1).index_select(0, place)

    def _recur(self, sequence: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        if self._is_narrow(memory):
            starts = torch.zeros(sequence.shape[:2], dtype=torch.bool)
            return narrow_lstm.recur(self.rnn, sequence, memory, starts)
        memory = memory.transpose(0, 1).contiguous()
        if isinstance(self.rnn, nn.LSTM):
            outputs, halves = self.rnn(sequence, memory.chunk(2))
            return outputs, torch.cat(halves).transpose(0, 1)
        outputs, memory = self.rnn(sequence, memory)
        return outputs, memory.transpose(0, 1)

    def _heads(self, encoded: Tensor, recalled: Tensor) -> tuple[Tensor, Tensor]:
        features = torch.cat([recalled, encoded], 1) if self.is_compact else recalled
        return self.actor(features), self.critic(features)[:, 0]


class PolicyAgent(PrimitiveAgent):
    def __init__(self, network: ActorCritic, task: Task) -> None:
        super().__init__(task)
        self.network, self._step = network, Graphed(network.step)

    def initial_state(self, count: int) -> State:
        return no_motion(count) | {
            MEMORY: np.zeros((count, *self.network.memory_shape), np.float32)
        }

    @torch.no_grad()
    def think(self, observation: Observation, state: State) -> tuple[Step, Array, State]:
        """The network's outputs, then what `preferences` returns."""
        device = self.network.actor.weight.device
        inputs = {
            name: torch.as_tensor(values, device=device)
            for name, values in (observation | state).items()
        }
        step = self._step(device, inputs)
        return (
            step,
            step.logits.softmax(1).cpu().numpy(),
            state | {MEMORY: step.memory.cpu().numpy()},
        )

    def preferences(self, observation: Observation, state: State) -> tuple[Array, State]:
        return self.think(observation, state)[1:]
