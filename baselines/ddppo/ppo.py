"""Proximal policy optimisation with generalised advantage estimation, for a recurrent policy."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn

from baselines.ddppo.policy import MEMORY, PolicyAgent
from habitat_ext.agent.motion import LAST_PRIMITIVE
from ipk.agent import Array, Metrics, Observation, State
from ipk.errors import require_fraction, require_positive
from ipk.interaction import Outcome
from ipk.optimisers import Adam, Muon
from ipk.randomness import Streams, key_of
from ipk.team import Team

SMALLEST_MUON_MATRIX = 32  # heads and embeddings are left to Adam


@dataclass(frozen=True)
class PPOConfig:
    """PPO. The defaults are the DD-PPO paper's.

    Args:
        rollout_steps: Steps of each environment between updates.
        epochs: Passes over each rollout.
        minibatches: Parts of a pass, split by environment.
        optimiser: Adam alone, or Muon for the hidden matrices and Adam for the rest.
        learning_rate: At the start.
        decay_steps: Over so many steps the learning rate and entropy weight fall; 0 holds them.
        decay_to: The share of each that is left after the decay.
        gamma: The discount.
        gae_lambda: The advantage estimate's decay.
        clip: How far the probability ratio may move.
        clip_value: Whether values may move only as far.
        value_weight: The weight of the values' mean squared error.
        entropy_weight: The weight of the policy's entropy.
        max_gradient_norm: Larger gradients are scaled down to this.
        normalise_advantages: Whether advantages are standardised, over all ranks' rollouts.
        preemption: The share of processes that, once done, cut the others' rollouts short.
    """

    rollout_steps: int = 128
    epochs: int = 2
    minibatches: int = 2
    optimiser: Literal["adam", "muon"] = "adam"
    learning_rate: float = 2.5e-4
    decay_steps: int = 0
    decay_to: float = 0.05
    gamma: float = 0.99
    gae_lambda: float = 0.95
    clip: float = 0.2
    clip_value: bool = True
    value_weight: float = 0.25
    entropy_weight: float = 0.01
    max_gradient_norm: float = 0.2
    normalise_advantages: bool = False
    preemption: float = 0.6

    def __post_init__(self) -> None:
        require_positive(self, "rollout_steps", "epochs", "minibatches", "learning_rate", "clip")
        require_positive(self, "max_gradient_norm", "preemption")
        require_fraction(self, "gamma", "gae_lambda", "decay_to", "preemption")


def advantages(rewards: Tensor, values: Tensor, over: Tensor, gamma: float, decay: float) -> Tensor:
    """GAE over (steps, envs). `values` has one more step, and `over` marks episodes' last steps."""
    discount = gamma * ~over
    result = rewards + discount * values[1:] - values[:-1]
    for step in reversed(range(len(result) - 1)):
        result[step] += decay * discount[step] * result[step + 1]
    return result


def clipped_surrogate(ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    return torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()


def value_error(values: Tensor, old: Tensor, returns: Tensor, clip: float | None) -> Tensor:
    error = (values - returns) ** 2
    if clip is not None:
        error = torch.maximum(error, (old + (values - old).clamp(-clip, clip) - returns) ** 2)
    return error.mean()


class PPO:
    def __init__(self, agent: PolicyAgent, config: PPOConfig, team: Team, seed: int) -> None:
        self.agent, self.network, self.config = agent, agent.network, config
        self._team, self._seed = team, seed
        self._device = self.network.actor.weight.device
        matrices: list[nn.Parameter] = []
        rest: list[nn.Parameter] = []
        for weight in self.network.parameters():
            is_hidden = weight.ndim > 1 and min(weight.flatten(1).shape) >= SMALLEST_MUON_MATRIX
            (matrices if is_hidden and config.optimiser == "muon" else rest).append(weight)
        self.optimisers: list[Adam | Muon] = [Adam(rest, config.learning_rate, epsilon=1e-5)]
        self.optimisers += [Muon(matrices, config.learning_rate)] if matrices else []
        self._sensed: dict[str, list[Tensor]] = defaultdict(list)
        self._rollout: dict[str, list[Tensor]] = defaultdict(list)

    def _keep(self, **columns: Any) -> None:
        for name, values in columns.items():
            self._rollout[name].append(torch.as_tensor(values, device=self._device))

    def explore(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        if not self._rollout:
            self._first_memory = torch.as_tensor(state[MEMORY], device=self._device)
        step, probabilities, new_state = self.agent.think(observation, state)
        primitives = random.choose(probabilities)
        for name, values in step.sensed.items():
            self._sensed[name].append(values)
        self._keep(
            start=state[LAST_PRIMITIVE] == 0,
            action=primitives,
            logits=step.logits,
            value=step.value,
        )
        return self.agent.execute(primitives, observation, new_state)

    def observe(self, outcome: Outcome) -> None:
        reward = outcome.reward.astype("float32")
        if (cut := outcome.truncated).any():  # the time limit is not part of the task
            step = self.agent.think(*outcome.ending(cut))[0]
            reward[cut] += self.config.gamma * step.value.cpu().numpy()
        self._keep(reward=reward, over=outcome.terminated | cut)

    def update(self, observation: Observation, state: State, steps: int) -> Metrics:
        config = self.config
        sensed, rollout = self._finish_rollout(observation, state)
        progress = min(1.0, steps / config.decay_steps) if config.decay_steps else 0.0
        share = 1 - progress * (1 - config.decay_to)
        for optimiser in self.optimisers:
            optimiser.learning_rate = config.learning_rate * share

        random = torch.Generator().manual_seed(key_of(self._seed, self._team.rank, steps))
        reports = []
        for _ in range(config.epochs):
            for envs in torch.randperm(len(self._first_memory), generator=random).tensor_split(
                config.minibatches
            ):
                batch = {name: values[:, envs] for name, values in rollout.items()}
                seen = {name: values[:, envs] for name, values in sensed.items()}
                logits, values = self.network(seen, self._first_memory[envs], batch["start"])
                loss, report = self.loss(logits, values, batch, config.entropy_weight * share)
                reports.append(report | {"gradient_norm": self._descend(loss)})
        self.network.encoder.adapt(sensed, self._team)
        return {
            f"ppo/{name}": torch.stack([report[name] for report in reports]).mean().item()
            for name in reports[0]
        }

    def _finish_rollout(
        self, observation: Observation, state: State
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        self._keep(value=self.agent.think(observation, state)[0].value)
        sensed = {name: torch.stack(self._sensed.pop(name)) for name in list(self._sensed)}
        rollout = {name: torch.stack(self._rollout.pop(name)) for name in list(self._rollout)}
        gains = advantages(
            rollout["reward"],
            rollout["value"],
            rollout["over"],
            self.config.gamma,
            self.config.gae_lambda,
        )
        rollout["value"] = rollout["value"][:-1]
        rollout["return"] = gains + rollout["value"]
        if self.config.normalise_advantages:
            gains = self._team.standardise(gains)
        return sensed, rollout | {"advantage": gains}

    def loss(
        self, logits: Tensor, values: Tensor, batch: dict[str, Tensor], entropy_weight: float
    ) -> tuple[Tensor, dict[str, Tensor]]:
        config = self.config
        log_policy = logits.log_softmax(-1)
        log_ratio = (log_policy - batch["logits"].log_softmax(-1)).gather(
            -1, batch["action"][..., None]
        )[..., 0]
        gain = clipped_surrogate(log_ratio.exp(), batch["advantage"], config.clip)
        error = value_error(
            values, batch["value"], batch["return"], config.clip if config.clip_value else None
        )
        entropy = -(log_policy.exp() * log_policy).sum(-1).mean()
        terms = {
            "gain": gain,
            "value_error": error,
            "entropy": entropy,
            "kl": (log_ratio.expm1() - log_ratio).mean(),
        }
        loss = config.value_weight * error - gain - entropy_weight * entropy
        return loss, {name: term.detach() for name, term in terms.items()}

    def _descend(self, loss: Tensor) -> Tensor:
        loss.backward()
        self._team.average_gradients(self.network.parameters())
        norm = nn.utils.clip_grad_norm_(self.network.parameters(), self.config.max_gradient_norm)
        for optimiser in self.optimisers:
            optimiser.step()
        return norm

    def state_dict(self) -> dict[str, Any]:
        return {
            "network": self.network.state_dict(),
            "optimisers": [each.state_dict() for each in self.optimisers],
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.network.load_state_dict(saved["network"])
        for optimiser, state in zip(self.optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
