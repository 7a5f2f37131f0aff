"""IPK: MBPO, or SAC, given a policy that is fused with a prior."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ipk.agent import Metrics
from ipk.errors import require_fraction, require_positive
from ipk.fusion import kalman_gain
from ipk.mbpo import MBPO
from ipk.policies import FusedPolicy
from ipk.potential import PriorValue
from ipk.replay import Transitions
from ipk.sac import SAC
from ipk.trust import UNINFORMED_TRUST, current_trust, initial_trust


@dataclass(frozen=True)
class IPKConfig:
    """How the prior guides the learner.

    Args:
        use_model: Whether the learner is MBPO rather than SAC.
        second_experience: Whether the model adds a transition for the learner's unfused action.
        intrinsic_reward: The weight of the potential that shapes the reward; 0 turns it off.
        trust: A fixed trust from 0 to 1, in place of the measured one.
        floor: The least standard deviation of the prior.
        kl_budget: How far, in nats, the policy may come to move from a fully trusted prior.
        distrust_budget: The same for a prior that is not trusted at all.
        budget_steps: The steps over which the budget opens.
    """

    use_model: bool = True
    second_experience: bool = True
    intrinsic_reward: float = 1.0
    trust: float | None = None
    floor: float = 0.3
    kl_budget: float = 1.0
    distrust_budget: float = 3.0
    budget_steps: int = 10_000

    def __post_init__(self) -> None:
        require_positive(self, "floor", "kl_budget", "distrust_budget", "budget_steps")
        if self.trust is not None:
            require_fraction(self, "trust")


def kl_budget(config: IPKConfig, trust: float, steps: int) -> float:
    """It widens with the steps since the initial phase, and with less trust."""
    opened = min(1.0, 0.1 + steps / config.budget_steps)
    return opened * (trust * config.kl_budget + (1 - trust) * config.distrust_budget)


class IPK:
    def __init__(self, policy: FusedPolicy, learner: SAC | MBPO, config: IPKConfig) -> None:
        self.policy, self.learner, self.config = policy, learner, config
        self.sac = learner.sac if isinstance(learner, MBPO) else learner
        self.problem = self.sac.problem
        self.prior_value = PriorValue(self.problem.state_size).to(self.sac.device)
        if config.intrinsic_reward:
            potential = self.problem.potential or self.prior_value
            self.sac.potential = lambda state: config.intrinsic_reward * potential(state)
        self.results: dict[str, list[float]] = {"prior": [], "learner": []}
        self.initial_trust = 1.0
        self._report: dict[str, Tensor] = {}

    @property
    def is_learning(self) -> bool:
        return self.sac.is_learning

    def explore(self, state: Tensor, noise: Tensor) -> Tensor:
        """In the initial phase the prior acts alone."""
        return (
            (self.policy(state) if self.is_learning else self.policy.prior(state))
            .sample(noise)
            .tanh()
        )

    @torch.no_grad()
    def observe(self, transitions: Transitions, finished: list[Metrics]) -> None:
        was_learning = self.is_learning
        self.learner.observe(transitions, finished)
        self.results["learner" if was_learning else "prior"] += [
            episode[self.problem.score or "return"] for episode in finished
        ]
        if not self.is_learning:
            return
        if not was_learning:
            self._assess_prior(unfinished=len(transitions.state) - len(finished))
        trust = self.config.trust
        if trust is None:
            trust = current_trust(
                self.initial_trust, self.results["learner"], self.results["prior"]
            )
        self.policy.trust.fill_(trust)
        self.policy.budget.fill_(
            kl_budget(self.config, trust, self.sac.buffer.added - self.sac.config.initial_steps)
        )

        own = self.policy.own(transitions.state)
        if (
            self.config.second_experience
            and isinstance(self.learner, MBPO)
            and self.learner.fitted_at
        ):
            self.learner.imagine(transitions.state, own.sample(torch.randn_like(own.mean)).tanh())
        gain = kalman_gain(self.policy.prior(transitions.state), own).mean()
        self._report = {
            "ipk/gain": gain,
            "ipk/trust": self.policy.trust,
            "ipk/budget": self.policy.budget,
        }

    def _assess_prior(self, unfinished: int) -> None:
        """What the initial phase has shown: the prior's error, its value and the trust it earns."""
        data = self.sac.buffer.everything()
        if self.problem.action_error:
            self.policy.error.copy_(self.problem.action_error(data).square().mean(0))
        if not self.problem.potential:
            self.prior_value.fit(data, self.sac.config.gamma)
        self.initial_trust = (
            initial_trust(self.results["prior"], unfinished)
            if self.problem.score
            else UNINFORMED_TRUST
        )

    def update(self) -> dict[str, Tensor]:
        return self.learner.update() | self._report

    def state_dict(self) -> dict[str, Any]:
        return {
            "learner": self.learner.state_dict(),
            "prior_value": self.prior_value.state_dict(),
            "results": self.results,
            "initial_trust": self.initial_trust,
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.learner.load_state_dict(saved["learner"])
        self.prior_value.load_state_dict(saved["prior_value"])
        self.results, self.initial_trust = saved["results"], saved["initial_trust"]
