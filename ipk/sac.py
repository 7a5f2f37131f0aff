"""Soft actor-critic (Haarnoja et al., 2018), with a tuned temperature."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
from torch import Tensor, nn

from ipk.agent import Metrics
from ipk.errors import UsageError, require_fraction, require_positive
from ipk.graphs import Graphed
from ipk.networks import Ensemble
from ipk.optimisers import Adam
from ipk.policies import GaussianPolicy
from ipk.problem import Problem
from ipk.replay import ReplayBuffer, Transitions
from ipk.saved import Saved

LEAST_TEMPERATURE = 1e-4  # so that it can return quickly once the budget binds


@dataclass(frozen=True)
class SACConfig:
    """SAC, which MBPO and IPK build on.

    Args:
        hidden: The hidden layers of the actor and of each critic.
        layer_norm: Whether the critics normalise their hidden layers.
        weight_decay: The critics', decoupled from the gradient.
        twins: How the two critics are combined.
        gamma: The discount.
        tau: How far the target critics follow in each update.
        learning_rate: The critics'.
        actor_learning_rate: The actor's.
        temperature_learning_rate: The log temperature's.
        start_temperature: The weight of the entropy, or of IPK's KL, at the start.
        target_entropy: For each action dimension. IPK's fusion has a KL budget instead.
        batch_size: Transitions in an update.
        updates_per_step: Updates for each real transition.
        initial_steps: Steps before learning starts: random ones, or with IPK the prior's.
        buffer_size: Real transitions kept.
    """

    hidden: tuple[int, ...] = (256, 256)
    layer_norm: bool = True
    weight_decay: float = 0.0
    twins: Literal["min", "mean"] = "min"
    gamma: float = 0.99
    tau: float = 0.005
    learning_rate: float = 1e-3
    actor_learning_rate: float = 1e-3
    temperature_learning_rate: float = 1e-3
    start_temperature: float = 0.2
    target_entropy: float = -1.0
    batch_size: int = 256
    updates_per_step: float = 1.0
    initial_steps: int = 1000
    buffer_size: int = 1_000_000

    def __post_init__(self) -> None:
        require_positive(
            self, "learning_rate", "actor_learning_rate", "temperature_learning_rate", "hidden"
        )
        require_positive(
            self,
            "start_temperature",
            "batch_size",
            "updates_per_step",
            "initial_steps",
            "buffer_size",
        )
        require_fraction(self, "gamma", "tau")
        if self.weight_decay < 0:
            raise UsageError("The setting weight_decay cannot be negative.")


def soft_target(
    reward: Tensor, terminated: Tensor, next_value: Tensor, next_cost: Tensor, gamma: float
) -> Tensor:
    """`next_cost` is the temperature times the next action's penalty."""
    return reward + gamma * (1 - terminated) * (next_value - next_cost)


def shaping(
    potential: Tensor, next_potential: Tensor, terminated: Tensor, gamma: Tensor | float
) -> Tensor:
    """A reward that leaves the best policy as it is (Ng et al., 1999)."""
    return gamma * (1 - terminated) * next_potential - potential


def shaped_reward(
    batch: Transitions, potential: Callable[[Tensor], Tensor] | None, gamma: Tensor | float
) -> Tensor:
    if not potential:
        return batch.reward
    potentials = potential(batch.state), potential(batch.next_state)
    return batch.reward + shaping(*potentials, batch.terminated, gamma)


class Critics(nn.Module):
    def __init__(self, problem: Problem, config: SACConfig, outputs: int) -> None:
        super().__init__()
        self.lottery = lottery = problem.lottery
        self.inputs = problem.afterstate or (lambda state, action: torch.cat([state, action], 1))
        inputs = problem.state_size + (0 if lottery else problem.action_size)
        self.networks = Ensemble(
            2,
            [inputs, *config.hidden, len(lottery.actions) if lottery else outputs],
            config.layer_norm,
        )

    def forward(self, state: Tensor, action: Tensor) -> Tensor:
        """Both critics' values, as (2, batch), or with several outputs (2, batch, outputs)."""
        if self.lottery:
            return (self.networks(state) * self.lottery.probabilities(action)).sum(-1)
        return self.networks(self.inputs(state, action)).squeeze(2)

    def judge(self, state: Tensor, taken: Tensor, proposed: Tensor) -> tuple[Tensor, Tensor]:
        """The first action's values train the critics alone, and the second's the actor alone."""
        if self.lottery:
            values, odds = self.networks(state), self.lottery.probabilities
            return (values * odds(taken)).sum(-1), (values.detach() * odds(proposed)).sum(-1)
        self.networks.weights.requires_grad_(False)
        for_actor = self(state, proposed)
        self.networks.weights.requires_grad_(True)
        return self(state, taken), for_actor


class SAC(Saved):
    PARTS: ClassVar[tuple[str, ...]] = (
        "policy",
        "critics",
        "targets",
        "critic_optimiser",
        "actor_optimiser",
        "temperature_optimiser",
        "buffer",
        "log_temperature",
    )
    CRITIC_OUTPUTS = 1

    def __init__(self, problem: Problem, policy: GaussianPolicy, config: SACConfig) -> None:
        self.problem, self.policy, self.config = problem, policy, config
        self.device = device = policy.device
        policy.budget.fill_(-config.target_entropy * problem.action_size)
        self.buffer = ReplayBuffer(
            config.buffer_size, problem.state_size, problem.action_size, device
        )
        self.potential: Callable[[Tensor], Tensor] | None = None
        self.critics = Critics(problem, config, self.CRITIC_OUTPUTS).to(device)
        self.targets = copy.deepcopy(self.critics).requires_grad_(False)
        self.log_temperature = torch.tensor(
            math.log(config.start_temperature), device=device, requires_grad=True
        )
        self.critic_optimiser = Adam(
            self.critics.parameters(), config.learning_rate, config.weight_decay
        )
        self.actor_optimiser = Adam(policy.parameters(), config.actor_learning_rate)
        self.temperature_optimiser = Adam([self.log_temperature], config.temperature_learning_rate)
        self._graphed_descent = Graphed(self._descend)

    @property
    def is_learning(self) -> bool:
        return self.buffer.added >= self.config.initial_steps

    def explore(self, state: Tensor, noise: Tensor) -> Tensor:
        if not self.is_learning:
            return torch.erf(noise / math.sqrt(2))  # uniform in [-1, 1]
        return self.policy(state).sample(noise).tanh()

    def observe(self, transitions: Transitions, finished: dict[int, Metrics]) -> None:
        self.buffer.add(transitions)

    def update(self) -> dict[str, Tensor]:
        return self.learn(self.buffer.sample(self.config.batch_size))

    def learn(self, batch: Transitions) -> dict[str, Tensor]:
        if self.problem.mirror and torch.rand(()) < 0.5:
            batch = self.problem.mirror(batch)
        return self._graphed_descent(self.device, batch)

    def _descend(self, batch: Transitions) -> dict[str, Tensor]:
        """One step for the critics, the actor and the temperature together."""
        temperature = self.log_temperature.detach().exp()
        action, penalty = self.policy.sample(batch.state)
        critic_loss, value = self._judge(batch, action, temperature)
        value, penalty = value.mean(), penalty.mean()
        actor_loss = temperature * penalty - value
        temperature_loss = self.log_temperature * (self.policy.budget - penalty.detach())

        (critic_loss + actor_loss + temperature_loss).backward()
        with torch.no_grad():
            for optimiser in (
                self.critic_optimiser,
                self.actor_optimiser,
                self.temperature_optimiser,
            ):
                optimiser.step()
            self.log_temperature.clamp_(min=math.log(LEAST_TEMPERATURE))
            self.targets.networks.weights.lerp_(self.critics.networks.weights, self.config.tau)
        report = {
            "critic_loss": critic_loss,
            "value": value,
            "penalty": penalty,
            "temperature": temperature,
        }
        return {f"sac/{name}": term.detach() for name, term in report.items()}

    def _judge(self, batch: Transitions, action: Tensor, temperature: Tensor) -> tuple[Tensor, ...]:
        """The critics' loss, and their values of the actions that the actor proposes."""
        taken, proposed = self.critics.judge(batch.state, batch.action, action)
        return (taken - self._target(batch, temperature)).square().mean(), self._combine(proposed)

    @torch.no_grad()
    def _target(self, batch: Transitions, temperature: Tensor) -> Tensor:
        gamma = self.config.gamma
        reward = shaped_reward(batch, self.potential, gamma)
        action, penalty = self.policy.sample(batch.next_state)
        value = self._combine(self.targets(batch.next_state, action))
        return soft_target(reward, batch.terminated, value, temperature * penalty, gamma)

    def _combine(self, twins: Tensor) -> Tensor:
        return twins.amin(0) if self.config.twins == "min" else twins.mean(0)
