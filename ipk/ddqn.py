"""Double DQN (van Hasselt et al., 2016) with prioritised replay, alone or fused with a prior."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ipk.agent import Metrics
from ipk.errors import UsageError, require_fraction, require_positive
from ipk.fusion import categorical_fuse, categorical_kl, read_at
from ipk.graphs import Graphed
from ipk.networks import Ensemble, RowPooling
from ipk.optimisers import Adam
from ipk.policies import Policy, PriorBelief, before_tanh
from ipk.problem import Problem
from ipk.replay import ReplayBuffer, Transitions
from ipk.sac import LEAST_TEMPERATURE, shaped_reward
from ipk.saved import Saved

TEMPERATURE_RATE = 3e-3


@dataclass(frozen=True)
class DDQNConfig:
    """Double DQN. The table of `tabular` takes gamma, the learning rate and epsilon from here.

    Args:
        hidden: The network's hidden layers.
        pool_rows: For an observation with a row for the agent and then one for each thing that it
            sees: whether one network reads each row, and the results are pooled.
        lookahead: The most steps of real rewards in a target.
        double: Whether the online network chooses the action that the target network values.
        prioritised: Whether transitions are drawn by their last error, with importance weights.
        priority_exponent: 0 draws uniformly, and 1 in proportion to the error.
        weight_exponent: 1 undoes the bias of that draw in full.
        gamma: The discount.
        learning_rate: Adam's.
        weight_decay: Decoupled from the gradient.
        batch_size: Transitions in an update.
        updates_per_step: Updates for each transition.
        copy_every: Updates between copies to the target network.
        initial_steps: Steps before learning starts: random ones, or the prior's.
        epsilon: The share of exploring actions that is left after `exploration_steps`.
        exploration_steps: Over so many steps that share falls from 1.
        buffer_size: Transitions kept.
    """

    hidden: tuple[int, ...] = (128, 128)
    pool_rows: bool = False
    lookahead: int = 1
    double: bool = True
    prioritised: bool = True
    priority_exponent: float = 0.6
    weight_exponent: float = 0.6
    gamma: float = 0.99
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    batch_size: int = 128
    updates_per_step: float = 1.0
    copy_every: int = 100
    initial_steps: int = 1000
    epsilon: float = 0.02
    exploration_steps: int = 10_000
    buffer_size: int = 1_000_000

    def __post_init__(self) -> None:
        require_positive(self, "hidden", "learning_rate", "batch_size", "updates_per_step")
        require_positive(self, "copy_every", "initial_steps", "exploration_steps", "buffer_size")
        require_positive(self, "lookahead")
        require_fraction(self, "weight_decay")
        require_fraction(self, "priority_exponent", "weight_exponent", "gamma", "epsilon")

    def epsilon_at(self, steps: int) -> float:
        return max(self.epsilon, 1 - steps / self.exploration_steps)


class ChoicePolicy(Policy):
    """Values each of a few actions, and takes the one that it prefers."""

    choices: Tensor

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        self.register_buffer("choices", problem.choices, persistent=False)

    def preferences(self, state: Tensor, values: Tensor) -> Tensor:
        return values

    def decide(self, state: Tensor) -> Tensor:
        return self.choices[self.preferences(state, self(state)).argmax(1)]

    def index_of(self, action: Tensor) -> Tensor:
        return (action[:, None] - self.choices).abs().sum(2).argmin(1)

    def explore(self, state: Tensor, noise: Tensor, epsilon: float) -> Tensor:
        """Epsilon-greedy."""
        greedy = functional.one_hot(self(state).argmax(1), len(self.choices))
        return self.draw((1 - epsilon) * greedy + epsilon / len(self.choices), noise)

    def draw(self, probabilities: Tensor, noise: Tensor) -> Tensor:
        below = probabilities.cumsum(1)[:, :-1] < torch.special.ndtr(noise[:, :1])
        return self.choices[below.sum(1)]


class QPolicy(ChoicePolicy):
    def __init__(self, problem: Problem, config: DDQNConfig) -> None:
        super().__init__(problem)
        sizes = [problem.state_size, *config.hidden, len(self.choices)]
        self.network: Ensemble | RowPooling
        if not config.pool_rows:
            self.network = Ensemble(1, sizes, layer_norm=True)
        elif problem.table and problem.table[0] > 1:
            self.network = RowPooling(problem.table, sizes)
        else:
            raise UsageError("ddqn.pool_rows needs an observation with several rows.")

    def forward(self, state: Tensor) -> Tensor:
        return self.network(state)[0]


class FusedQPolicy(QPolicy):
    """The prior's Gaussian, read at the choices, times the softmax of Q over a temperature."""

    log_temperature: Tensor

    def __init__(self, problem: Problem, config: DDQNConfig, floor: float) -> None:
        super().__init__(problem, config)
        self.prior = PriorBelief(problem.action_size, floor)
        self.register_buffer("log_temperature", torch.tensor(0.0))

    def log_prior(self, state: Tensor) -> Tensor:
        return read_at(self.prior(state), before_tanh(self.choices))

    def preferences(self, state: Tensor, values: Tensor) -> Tensor:
        return categorical_fuse(self.log_prior(state), values / self.log_temperature.exp())

    def follow_prior(self, state: Tensor, noise: Tensor) -> Tensor:
        odds = read_at(self.prior.untempered(state), before_tanh(self.choices)).exp()
        return self.draw(odds, noise)

    def explore(self, state: Tensor, noise: Tensor, epsilon: float) -> Tensor:
        """Where epsilon-greedy would act at random, this asks the prior."""
        fused = self.preferences(state, self(state)).exp()
        return self.draw(fused.lerp(self.log_prior(state).exp(), epsilon), noise)

    def hold_to_budget(self, state: Tensor, values: Tensor) -> Tensor:
        """Move the temperature so that the KL from the prior nears its budget; return that KL."""
        moved = categorical_kl(self.preferences(state, values), self.log_prior(state)).mean()
        self.log_temperature += TEMPERATURE_RATE * (moved / self.budget - 1).clamp(max=1)
        self.log_temperature.clamp_(min=math.log(LEAST_TEMPERATURE))
        return moved


def double_q_target(
    reward: Tensor, terminated: Tensor, chooser: Tensor, valuer: Tensor, gamma: Tensor | float
) -> Tensor:
    """One network's favourite next action, at the other's value."""
    best = valuer.gather(1, chooser.argmax(1, keepdim=True))[:, 0]
    return reward + gamma * (1 - terminated) * best


class DDQN(Saved):
    PARTS = "policy", "target", "optimiser", "buffer", "updates"

    def __init__(self, problem: Problem, policy: QPolicy, config: DDQNConfig) -> None:
        self.problem, self.policy, self.config = problem, policy, config
        sizes = config.buffer_size, problem.state_size, problem.action_size
        exponent = config.priority_exponent if config.prioritised else 0.0
        self.buffer = ReplayBuffer(*sizes, policy.device, exponent)
        self.potential: Callable[[Tensor], Tensor] | None = None
        self.target = copy.deepcopy(policy.network).requires_grad_(False)
        self.optimiser = Adam(policy.parameters(), config.learning_rate, config.weight_decay)
        self._graphed_descent = Graphed(self._descend)
        self.updates = 0

    @property
    def is_learning(self) -> bool:
        return self.buffer.added >= self.config.initial_steps

    def explore(self, state: Tensor, noise: Tensor) -> Tensor:
        epsilon = self.config.epsilon_at(self.buffer.added) if self.is_learning else 1.0
        return self.policy.explore(state, noise, epsilon)

    def observe(self, transitions: Transitions, finished: dict[int, Metrics]) -> None:
        self.buffer.add(transitions)

    def update(self) -> dict[str, Tensor]:
        config, policy = self.config, self.policy
        places, weights = self.buffer.draw(config.batch_size, config.weight_exponent)
        batch, discount = self.buffer.stretches(places, config.lookahead, config.gamma)
        errors, report = self._graphed_descent(policy.device, batch, discount, weights)
        self.buffer.prioritise(places, errors)
        self.updates += 1
        if self.updates % config.copy_every == 0:
            self.target.load_state_dict(policy.network.state_dict())
        return report

    def _descend(
        self, batch: Transitions, discount: Tensor | float, weights: Tensor | float
    ) -> tuple[Tensor, dict[str, Tensor]]:
        policy = self.policy
        values = policy(batch.state)
        taken = values.gather(1, policy.index_of(batch.action)[:, None])[:, 0]
        errors = taken - self._target(batch, discount)
        # Squared, since a Huber loss would learn a rare collision's median and not its mean.
        loss = (weights * errors**2).mean()
        loss.backward()
        self.optimiser.step()
        report = {"ddqn/loss": loss.detach(), "ddqn/value": taken.detach().mean()}
        if isinstance(policy, FusedQPolicy):
            report["ddqn/penalty"] = policy.hold_to_budget(batch.state, values.detach())
        return errors.detach(), report

    @torch.no_grad()
    def _target(self, batch: Transitions, discount: Tensor | float) -> Tensor:
        later = batch.next_state
        values = self.target(later)[0]
        chooser = self.policy.preferences(
            later, self.policy(later) if self.config.double else values
        )
        reward = shaped_reward(batch, self.potential, discount)
        return double_q_target(reward, batch.terminated, chooser, values, discount)
