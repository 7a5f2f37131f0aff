"""Squashed Gaussian policies: SAC's, and three ways to give it a prior."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ipk.fusion import Gaussian, kalman_fuse, kl_divergence, squashed_log_density, temper
from ipk.graphs import beside
from ipk.networks import Ensemble
from ipk.problem import Problem

LOG_STD_RANGE = -5.0, 2.0
PRIOR_CLIP = 0.98  # keeps the prior's mean finite before tanh


def before_tanh(action: Tensor) -> Tensor:
    return action.clamp(-PRIOR_CLIP, PRIOR_CLIP).atanh()


class Policy(nn.Module):
    """Where there is a temperature, it holds the policy's mean penalty to `budget`."""

    budget: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("budget", torch.tensor(1.0))

    @property
    def device(self) -> torch.device:
        return self.budget.device

    def decide(self, state: Tensor) -> Tensor:
        """The actions to take when not exploring."""
        raise NotImplementedError


class PriorBelief(nn.Module):
    """The tempered prior, before tanh, from states that end in its mean and spread."""

    trust: Tensor
    error: Tensor  # the mean square of the prior's fitted action error

    def __init__(self, action_size: int, floor: float) -> None:
        super().__init__()
        self._floor = floor
        self.register_buffer("trust", torch.tensor(1.0))
        self.register_buffer("error", torch.zeros(action_size))

    def untempered(self, state: Tensor) -> Gaussian:
        """It plays the episodes that measure trust. Tempered, it would fail for want of trust."""
        mean, std = state[:, -2 * len(self.error) :].chunk(2, 1)
        return Gaussian(before_tanh(mean), (std**2 + self.error).clamp(min=self._floor**2))

    def forward(self, state: Tensor) -> Gaussian:
        return temper(self.untempered(state), self.trust)


class GaussianPolicy(Policy):
    """Its penalty is minus its entropy."""

    START_STD, MEAN_SCALE = 1.0, 1.0

    def __init__(self, problem: Problem, hidden: Sequence[int]) -> None:
        super().__init__()
        sizes = [problem.state_size, *hidden, 2 * problem.action_size]
        self.network = Ensemble(1, sizes, last_gain=0.01)
        self._mirror = problem.mirror
        low, high = LOG_STD_RANGE
        self._offset = math.atanh(2 * (math.log(self.START_STD) - low) / (high - low) - 1)

    def _outputs(self, state: Tensor) -> tuple[Tensor, ...]:
        if not (mirror := self._mirror) or not mirror.is_strict:
            return self.network(state)[0].chunk(2, 1)
        both = self.network(torch.cat([state, mirror.of_state(state)]))[0]
        (mean, spread), (image, its_spread) = (half.chunk(2, 1) for half in both.chunk(2))
        return (mean + image * beside(mirror.action_signs, state)) / 2, (spread + its_spread) / 2

    def own(self, state: Tensor) -> Gaussian:
        """The network's Gaussian, before tanh."""
        mean, spread = self._outputs(state)
        low, high = LOG_STD_RANGE
        return Gaussian(
            self.MEAN_SCALE * mean,
            ((spread + self._offset).tanh() * (high - low) + (high + low)).exp(),
        )

    def forward(self, state: Tensor) -> Gaussian:
        """The Gaussian that is acted on, before tanh."""
        return self.own(state)

    def decide(self, state: Tensor) -> Tensor:
        return self(state).mean.tanh()

    def sample(self, state: Tensor) -> tuple[Tensor, Tensor]:
        """Reparameterised actions, and the penalty that the temperature weighs."""
        policy = self(state)
        noise = torch.randn_like(policy.mean)
        sample = policy.sample(noise)
        return sample.tanh(), squashed_log_density(policy, noise, sample)


class InformedPolicy(GaussianPolicy):
    """For states that end in a prior's suggestion, which to this one is just more input."""

    def __init__(self, problem: Problem, hidden: Sequence[int], floor: float) -> None:
        super().__init__(problem, hidden)
        self.prior = PriorBelief(problem.action_size, floor)

    def follow_prior(self, state: Tensor, noise: Tensor) -> Tensor:
        return self.prior.untempered(state).sample(noise).tanh()


class ResidualPolicy(InformedPolicy):
    """Learns what to add to the prior's action."""

    START_STD, MEAN_SCALE = 0.5, 3.0

    def forward(self, state: Tensor) -> Gaussian:
        own = self.own(state)
        return Gaussian(self.prior(state).mean + own.mean, own.var)


class FusedPolicy(InformedPolicy):
    """IPK's. Its penalty is its KL from the prior."""

    # It starts too wide to matter, and must then outweigh the prior to be heard.
    START_STD, MEAN_SCALE = 2.0, 3.0

    def forward(self, state: Tensor) -> Gaussian:
        return kalman_fuse(self.prior(state), self.own(state))

    def opinions(self, state: Tensor) -> dict[str, Gaussian]:
        return {"prior": self.prior(state), "learner": self.own(state), "fused": self(state)}

    def sample(self, state: Tensor) -> tuple[Tensor, Tensor]:
        prior = self.prior(state)
        fused = kalman_fuse(prior, self.own(state))
        return fused.sample(torch.randn_like(fused.mean)).tanh(), kl_divergence(fused, prior)


COMBINATIONS = {"fusion": FusedPolicy, "residual": ResidualPolicy, "none": InformedPolicy}
