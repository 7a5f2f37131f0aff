"""How a prior's distribution over actions is combined with a learner's: by their product."""

import math
from typing import NamedTuple

from torch import Tensor
from torch.nn import functional


class Gaussian(NamedTuple):
    mean: Tensor
    var: Tensor

    def sample(self, noise: Tensor) -> Tensor:
        """The reparameterisation: gradients reach the mean and the variance."""
        return self.mean + self.var.sqrt() * noise


def kalman_gain(prior: Gaussian, learner: Gaussian) -> Tensor:
    """The weight that the fusion gives to the prior."""
    return learner.var / (learner.var + prior.var)


def kalman_fuse(prior: Gaussian, learner: Gaussian) -> Gaussian:
    """Combine two estimates of the best action; the more certain one weighs more."""
    gain = kalman_gain(prior, learner)
    return Gaussian(learner.mean + gain * (prior.mean - learner.mean), (1 - gain) * learner.var)


def temper(prior: Gaussian, trust: Tensor | float) -> Gaussian:
    """Move from the prior, at trust 1, to N(0, 1), at trust 0."""
    precision = trust / prior.var + (1 - trust)
    return Gaussian(trust * prior.mean / (prior.var * precision), 1 / precision)


def kl_divergence(policy: Gaussian, anchor: Gaussian) -> Tensor:
    ratio = policy.var / anchor.var
    return (ratio - ratio.log() - 1 + (policy.mean - anchor.mean) ** 2 / anchor.var).sum(-1) / 2


def read_at(gaussian: Gaussian, choices: Tensor) -> Tensor:
    """The log probabilities of a few actions, in proportion to the Gaussian's density at them."""
    distances = (choices - gaussian.mean[:, None]) ** 2 / gaussian.var[:, None]
    return (-distances.sum(2) / 2).log_softmax(1)


def categorical_fuse(log_prior: Tensor, log_learner: Tensor) -> Tensor:
    """The same product as `kalman_fuse`, for a few actions."""
    return (log_prior + log_learner).log_softmax(1)


def categorical_kl(log_policy: Tensor, log_anchor: Tensor) -> Tensor:
    return (log_policy.exp() * (log_policy - log_anchor)).sum(1)


def squashed_log_density(policy: Gaussian, noise: Tensor, sample: Tensor) -> Tensor:
    """The log density of tanh(sample), where the sample was made from `noise`."""
    log_slope = 2 * (math.log(2) - sample - functional.softplus(-2 * sample))
    return (-(noise**2 + (2 * math.pi * policy.var).log()) / 2 - log_slope).sum(-1)
