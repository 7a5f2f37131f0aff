"""IPK: a learner, usually MBPO, given a policy that is fused with a prior."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from ipk.agent import Metrics
from ipk.ddqn import DDQN, FusedQPolicy
from ipk.errors import require_fraction, require_positive
from ipk.fusion import kalman_gain
from ipk.mbpo import MBPO
from ipk.policies import FusedPolicy, InformedPolicy
from ipk.potential import PriorValue
from ipk.replay import Transitions
from ipk.sac import SAC
from ipk.saved import Saved
from ipk.trust import UNINFORMED_TRUST, current_trust, earned_trust


@dataclass(frozen=True)
class IPKConfig:
    """How the prior guides the learner.

    Args:
        combination: How the prior enters the action. Under residual and none, the usual
            alternatives, it still plays the initial phase and its suggestion is an input.
        reverse: Action dimensions in which the prior's suggestion is negated, to make a bad one.
        use_model: Whether the learner is MBPO rather than SAC.
        second_experience: Whether the model adds a transition for the learner's unfused action.
        intrinsic_reward: The weight of the potential that shapes the reward; 0 turns it off.
        trust: A fixed trust from 0 to 1, in place of the measured one.
        floor: The least standard deviation of the prior.
        kl_budget: How far, in nats, the policy may come to move from a fully trusted prior.
        distrust_budget: The same for a prior that is not trusted at all.
        budget_steps: The steps over which the budget opens.
    """

    combination: Literal["fusion", "residual", "none"] = "fusion"
    reverse: tuple[int, ...] = ()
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


class IPK(Saved):
    PARTS = "learner", "prior_value", "results", "on_prior"

    def __init__(
        self, policy: InformedPolicy | FusedQPolicy, learner: SAC | MBPO | DDQN, config: IPKConfig
    ) -> None:
        self.policy, self.learner, self.config = policy, learner, config
        self.core = learner.sac if isinstance(learner, MBPO) else learner
        self.problem = self.core.problem
        self.prior_value = PriorValue(self.problem.state_size).to(policy.device)
        if config.intrinsic_reward:
            potential = self.problem.potential or self.prior_value
            self.core.potential = lambda state: config.intrinsic_reward * potential(state)
        self.results: dict[str, list[float]] = {"prior": [], "learner": []}
        self.on_prior: list[int] = []  # environments
        self._report: dict[str, Tensor] = {}

    @property
    def is_learning(self) -> bool:
        return self.core.is_learning

    def explore(self, state: Tensor, noise: Tensor) -> Tensor:
        """The prior acts alone in every episode that began in the initial phase.

        To cut those episodes short would leave out the long ones, which are its failures.
        """
        if not self.is_learning:
            self.on_prior = list(range(len(state)))
        action = self.learner.explore(state, noise)
        if rows := self.on_prior:
            action[rows] = self.policy.follow_prior(state[rows], noise[rows])
        return action

    @torch.no_grad()
    def observe(self, transitions: Transitions, finished: dict[int, Metrics]) -> None:
        was_learning = self.is_learning
        self.learner.observe(transitions, finished)
        for row, episode in finished.items():
            actor = "prior" if row in self.on_prior else "learner"
            self.results[actor].append(episode[self.problem.score or "return"])
        self.on_prior = [row for row in self.on_prior if row not in finished]
        if not self.is_learning:
            return
        if not was_learning:
            self._fit_prior()
        if isinstance(self.learner, MBPO) and self.config.second_experience:
            self._imagine_unfused(self.learner, transitions.state)
        if isinstance(self.policy, FusedPolicy | FusedQPolicy):
            self._weigh_prior(transitions.state)

    def _imagine_unfused(self, mbpo: MBPO, state: Tensor) -> None:
        """The second experience."""
        if mbpo.fitted_at:
            own = mbpo.policy.own(state)
            mbpo.imagine(state, own.sample(torch.randn_like(own.mean)).tanh())

    def _weigh_prior(self, state: Tensor) -> None:
        policy, trust = self.policy, self._trust()
        steps = self.core.buffer.added - self.core.config.initial_steps
        policy.prior.trust.fill_(trust)
        policy.budget.fill_(kl_budget(self.config, trust, steps))
        self._report = {"ipk/trust": policy.prior.trust, "ipk/budget": policy.budget}
        if isinstance(policy, FusedPolicy):
            self._report["ipk/gain"] = kalman_gain(policy.prior(state), policy.own(state)).mean()

    def _fit_prior(self) -> None:
        """What the initial phase has shown: the prior's error and its value."""
        data = self.core.buffer.everything()
        if self.problem.action_error:
            self.policy.prior.error.copy_(self.problem.action_error(data).square().mean(0))
        if not self.problem.potential:
            self.prior_value.fit(data, self.core.config.gamma)

    def _trust(self) -> float:
        if self.config.trust is not None:
            return self.config.trust
        prior = self.results["prior"]
        earned = earned_trust(prior, len(self.on_prior)) if self.problem.score else UNINFORMED_TRUST
        return current_trust(earned, self.results["learner"], prior)

    def update(self) -> dict[str, Tensor]:
        return self.learner.update() | self._report
