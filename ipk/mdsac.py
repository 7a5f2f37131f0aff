"""M-DSAC (Xiao et al., 2024): SAC whose critics learn the return's spread, and a style for it.

The return is N(Q, sigma^2), learnt as in DSAC-T (Duan et al., 2023). A style is a quantile of it:
the conservative driver makes the best of a bad outcome, and the aggressive one of a good one.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ipk.adapter import Adapter
from ipk.agent import Array, Metrics, Observation, State
from ipk.errors import UsageError, require_fraction, require_positive
from ipk.policies import GaussianPolicy
from ipk.problem import Problem
from ipk.randomness import Streams
from ipk.replay import Transitions
from ipk.sac import SAC, SACConfig, shaped_reward, soft_target

MOST_STYLE = 100.0
STYLE = "style"
SOFTENING = 0.1  # keeps the gradients finite where sigma is small


@dataclass(frozen=True)
class MDSACConfig:
    """What M-DSAC adds to SAC.

    Args:
        sigmas: How far above the mean return the conservative and the aggressive style aim, in
            standard deviations. 0 0 gives single-style DSAC.
        clip: Sampled targets lie within so many running sigmas. A low one hides rare collisions.
        weighting: The mean's errors count less where the return varies, by its variance to this
            power. At the likelihood's 1, the critic all but ignores steps near a collision.
    """

    sigmas: tuple[float, float] = (-2.5, 2.5)
    clip: float = 3.0
    weighting: float = 1.0

    def __post_init__(self) -> None:
        require_positive(self, "clip")
        require_fraction(self, "weighting")
        if not -math.inf < self.sigmas[0] <= self.sigmas[1] < math.inf:
            raise UsageError("The first of sigmas, the conservative one, cannot exceed the second.")


def styled_value(mean: Tensor, std: Tensor, style: Tensor, sigmas: tuple[float, float]) -> Tensor:
    """`style` runs from -1, conservative, to 1, aggressive."""
    conservative, aggressive = sigmas
    return mean + (conservative + (aggressive - conservative) * (style + 1) / 2) * std


def distribution_loss(
    mean: Tensor,
    std: Tensor,
    expected: Tensor,
    sampled: Tensor,
    usual_std: Tensor,
    config: MDSACConfig,
) -> Tensor:
    """The Gaussian likelihood's gradients, times the usual variance so that scale drops out.

    The mean's come from the expected target, and sigma's from the sampled one, clipped.
    """
    with torch.no_grad():
        bound, usual = config.clip * usual_std, usual_std**2 + SOFTENING
        surprise = (sampled - mean).clamp(-bound, bound)
        for_mean = (mean - expected) * (usual / (std**2 + SOFTENING)) ** config.weighting
        for_std = usual * (std**2 - surprise**2) / (std**3 + SOFTENING)
    return for_mean * mean + for_std * std


class WithStyle:
    """An adapter whose vectors end in a style: the state's, if it has one, or else this."""

    def __init__(self, adapter: Adapter, style: float) -> None:
        self.inner, self._style, inner = adapter, style, adapter.problem
        self.actuate, self.normalise = adapter.actuate, adapter.normalise
        self.problem = replace(
            inner,
            state_size=inner.state_size + 1,
            style_column=inner.state_size,
            mirror=inner.mirror and inner.mirror.extended(torch.ones(1)),
            lottery=None,
        )

    def initial_state(self, count: int) -> State:
        return self.inner.initial_state(count)

    def perceive(
        self, observation: Observation, state: State, random: Streams
    ) -> tuple[Array, State]:
        vectors, state = self.inner.perceive(observation, state, random)
        style = state.get(STYLE, np.full(len(vectors), self._style))[:, None] / MOST_STYLE
        return np.concatenate([vectors, style], 1, dtype=np.float32), state


class MDSAC(SAC):
    """Styles are drawn for each episode and for each row of a batch. None is ever stored."""

    PARTS = *SAC.PARTS, "running_std", "styles"
    CRITIC_OUTPUTS = 2

    def __init__(
        self, problem: Problem, policy: GaussianPolicy, config: SACConfig, own: MDSACConfig
    ) -> None:
        super().__init__(problem, policy, config)
        self.own = own
        self.running_std = torch.ones(2, 1, device=self.device)
        self.styles = torch.zeros(0, device=self.device)  # of the episodes in play

    def explore(self, state: Tensor, noise: Tensor) -> Tensor:
        if len(self.styles) != len(state):
            self.styles = self._draw_styles(len(state))
        return super().explore(self._styled(state, self.styles), noise)

    def observe(self, transitions: Transitions, finished: dict[int, Metrics]) -> None:
        super().observe(self._restyled(transitions, 0.0), finished)
        self.styles[list(finished)] = self._draw_styles(len(finished))

    def learn(self, batch: Transitions) -> dict[str, Tensor]:
        report = super().learn(self._restyled(batch, self._draw_styles(len(batch.state))))
        return report | {"sac/return_std": self.running_std.mean()}

    def _judge(self, batch: Transitions, action: Tensor, temperature: Tensor) -> tuple[Tensor, ...]:
        taken, proposed = map(_mean_and_std, self.critics.judge(batch.state, batch.action, action))
        with torch.no_grad():
            self.running_std.lerp_(taken[1].mean(1, keepdim=True), self.config.tau)
            expected, sampled = self._targets(batch, temperature)
        loss = distribution_loss(*taken, expected, sampled, self.running_std, self.own).mean()
        style = batch.state[:, self.problem.style_column]
        return loss, self._combine(styled_value(*proposed, style, self.own.sigmas))

    def _targets(self, batch: Transitions, temperature: Tensor) -> tuple[Tensor, Tensor]:
        action, penalty = self.policy.sample(batch.next_state)
        means, stds = _mean_and_std(self.targets(batch.next_state, action))
        mean, std = self._combine(means), stds.gather(0, means.argmin(0, keepdim=True))[0]
        values = torch.stack([mean, mean + std * torch.randn_like(std).clamp(-3, 3)])
        reward, gamma = shaped_reward(batch, self.potential, self.config.gamma), self.config.gamma
        expected, sampled = soft_target(
            reward, batch.terminated, values, temperature * penalty, gamma
        )
        return expected, sampled

    def _draw_styles(self, count: int) -> Tensor:
        conservative, aggressive = self.own.sigmas
        return (2 * torch.rand(count, device=self.device) - 1) * (conservative < aggressive)

    def _styled(self, state: Tensor, style: Tensor | float) -> Tensor:
        state = state.clone()
        state[:, self.problem.style_column] = style
        return state

    def _restyled(self, steps: Transitions, style: Tensor | float) -> Transitions:
        return steps._replace(
            state=self._styled(steps.state, style), next_state=self._styled(steps.next_state, style)
        )


def _mean_and_std(outputs: Tensor) -> tuple[Tensor, Tensor]:
    return outputs[..., 0], functional.softplus(outputs[..., 1])
