"""Squashed Gaussian policies: SAC's, and the one that fuses it with a prior."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ipk.fusion import Gaussian, kalman_fuse, kl_divergence, squashed_log_density, temper
from ipk.networks import Ensemble
from ipk.problem import Problem

LOG_STD_RANGE = -5.0, 2.0
PRIOR_CLIP = 0.98  # keeps the prior's mean finite before tanh
# A fused learner starts too wide to matter, and must then outweigh the prior to be heard.
FUSED_START_STD, FUSED_MEAN_SCALE = 2.0, 3.0


class GaussianPolicy(nn.Module):
    """The temperature holds the mean penalty to `budget`: here, minus the target entropy."""

    budget: Tensor

    def __init__(
        self,
        problem: Problem,
        hidden: Sequence[int],
        start_std: float = 1.0,
        mean_scale: float = 1.0,
    ) -> None:
        super().__init__()
        self.network = Ensemble(1, [problem.state_size, *hidden, 2 * problem.action_size])
        for parameter in self.network.layers[-1]:
            parameter.data *= 0.01
        low, high = LOG_STD_RANGE
        self._offset = math.atanh(2 * (math.log(start_std) - low) / (high - low) - 1)
        self._mean_scale = mean_scale
        self.register_buffer("budget", torch.tensor(float(problem.action_size)))

    def own(self, state: Tensor) -> Gaussian:
        """The network's Gaussian, before tanh."""
        mean, spread = self.network(state)[0].chunk(2, 1)
        low, high = LOG_STD_RANGE
        return Gaussian(
            self._mean_scale * mean,
            ((spread + self._offset).tanh() * (high - low) + (high + low)).exp(),
        )

    def forward(self, state: Tensor) -> Gaussian:
        """The Gaussian that is acted on, before tanh."""
        return self.own(state)

    def sample(self, state: Tensor) -> tuple[Tensor, Tensor]:
        """Reparameterised actions, and the penalty that the temperature weighs."""
        policy = self.own(state)
        noise = torch.randn_like(policy.mean)
        sample = policy.sample(noise)
        return sample.tanh(), squashed_log_density(policy, noise, sample)


class FusedPolicy(GaussianPolicy):
    """For states that end in a prior's mean and spread. Its penalty is its KL from that prior."""

    trust: Tensor
    error: Tensor  # the mean square of the prior's fitted action error

    def __init__(self, problem: Problem, hidden: Sequence[int], floor: float) -> None:
        super().__init__(problem, hidden, FUSED_START_STD, FUSED_MEAN_SCALE)
        self._floor = floor
        self.register_buffer("trust", torch.tensor(1.0))
        self.register_buffer("error", torch.zeros(problem.action_size))

    def prior(self, state: Tensor) -> Gaussian:
        """The tempered prior, before tanh."""
        mean, std = state[:, -2 * len(self.error) :].chunk(2, 1)
        variance = (std**2 + self.error).clamp(min=self._floor**2)
        return temper(Gaussian(mean.clamp(-PRIOR_CLIP, PRIOR_CLIP).atanh(), variance), self.trust)

    def forward(self, state: Tensor) -> Gaussian:
        return kalman_fuse(self.prior(state), self.own(state))

    def sample(self, state: Tensor) -> tuple[Tensor, Tensor]:
        prior = self.prior(state)
        fused = kalman_fuse(prior, self.own(state))
        return fused.sample(torch.randn_like(fused.mean)).tanh(), kl_divergence(fused, prior)
