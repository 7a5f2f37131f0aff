"""A probabilistic ensemble that predicts the next state, the reward and the episode's end."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from ipk.errors import UsageError, require_fraction, require_positive
from ipk.fusion import Gaussian
from ipk.graphs import Graphed
from ipk.networks import Ensemble
from ipk.optimisers import Adam
from ipk.problem import Problem
from ipk.replay import Transitions

HOLDOUT_EVERY = 10  # fixed rows, so that none is ever trained on
MOST_HOLDOUT_ROWS = 2000
LOG_VARIANCE_RANGE = -12.0, 1.0


@dataclass(frozen=True)
class ModelConfig:
    """MBPO's dynamics model and its rollouts.

    Args:
        members: Networks in the ensemble.
        elites: How many of the best on the holdout make predictions.
        hidden: Each network's hidden layers.
        learning_rate: Adam's.
        batch_size: Transitions for each network in one gradient step.
        refit_every: Real steps between fits.
        fit_steps: Gradient steps in each fit.
        rollouts: Imagined rollouts after each fit, each from a real state.
        horizon: Steps in a rollout.
        kept_fits: How many fits' rollouts are kept.
        real_share: The share of each SAC batch that is real.
    """

    members: int = 7
    elites: int = 5
    hidden: tuple[int, ...] = (200, 200, 200, 200)
    learning_rate: float = 1e-3
    batch_size: int = 256
    refit_every: int = 250
    fit_steps: int = 200
    rollouts: int = 20_000
    horizon: int = 1
    kept_fits: int = 4
    real_share: float = 0.05

    def __post_init__(self) -> None:
        require_positive(
            self, "members", "elites", "hidden", "learning_rate", "batch_size", "refit_every"
        )
        require_positive(self, "fit_steps", "rollouts", "horizon", "kept_fits")
        require_fraction(self, "real_share")
        if self.elites > self.members:
            raise UsageError(f"A model of {self.members} members cannot have {self.elites} elites.")


class Scaler(nn.Module):
    """Each column's mean, spread and range. The reward thus counts as much as any state entry."""

    mean: Tensor
    std: Tensor
    low: Tensor
    high: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        for name in "mean", "std", "low", "high":
            self.register_buffer(name, torch.zeros(size))

    def fit(self, rows: Tensor) -> Tensor:
        """Returns the standardised rows."""
        self.std, self.mean = torch.std_mean(rows, 0, correction=0)
        self.low, self.high = rows.aminmax(dim=0)
        return self(rows)

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) / torch.where(self.std > 1e-6, self.std, 1.0)


def model_loss(prediction: Gaussian, target: Tensor) -> Tensor:
    """Squared error for the mean, and the Gaussian likelihood for the variance alone.

    Under the joint likelihood, a mean that is wrong can hide behind a wide variance.
    """
    error = (prediction.mean - target) ** 2
    return (
        (error + 0.1 * (error.detach() / prediction.var + prediction.var.log())).mean((1, 2)).sum()
    )


class DynamicsModel(nn.Module):
    elites: Tensor

    def __init__(self, problem: Problem, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        inputs, outputs = problem.state_size + problem.action_size, problem.state_size + 2
        self.networks = Ensemble(config.members, [inputs, *config.hidden, 2 * outputs], smooth=True)
        self.inputs, self.outputs = Scaler(inputs), Scaler(outputs)
        self.register_buffer("elites", torch.arange(config.elites))

    def forward(self, inputs: Tensor, members: Tensor | None = None) -> Gaussian:
        """On standardised values."""
        mean, spread = self.networks(inputs, members).chunk(2, -1)
        low, high = LOG_VARIANCE_RANGE
        return Gaussian(mean, (low + (high - low) * torch.sigmoid(spread + 1)).exp())

    def fit(self, data: Transitions, optimiser: Adam) -> Tensor:
        """Train on, choose the elites, and return their share of unexplained holdout variance."""
        inputs = self.inputs.fit(torch.cat([data.state, data.action], 1))
        targets = self.outputs.fit(
            torch.column_stack([data.next_state - data.state, data.reward, data.terminated])
        )
        rows = torch.arange(len(inputs), device=inputs.device)
        holdout = rows[::HOLDOUT_EVERY][-MOST_HOLDOUT_ROWS:]
        training = rows[rows % HOLDOUT_EVERY > 0] if len(rows) > 1 else rows

        def descend() -> None:
            shape = self.config.members, self.config.batch_size
            batch = training[torch.randint(len(training), shape, device=rows.device)]
            model_loss(self(inputs[batch]), targets[batch]).backward()
            optimiser.step()

        graphed_descent = Graphed(descend)
        for _ in range(self.config.fit_steps):
            graphed_descent(rows.device)
        with torch.no_grad():
            errors = (self(inputs[holdout]).mean - targets[holdout]).square().mean((1, 2))
        least, self.elites = errors.topk(self.config.elites, largest=False)
        return least.mean()

    @torch.no_grad()
    def step(self, state: Tensor, action: Tensor) -> Transitions:
        """Sample what follows, with the rows divided among the elites."""
        count, size = state.shape
        elites = self.elites[torch.randperm(len(self.elites))]
        inputs = functional.pad(
            self.inputs(torch.cat([state, action], 1)), (0, 0, 0, -count % len(elites))
        )
        prediction = self(inputs.view(len(elites), -1, inputs.shape[1]), elites)
        noise = torch.randn_like(prediction.mean)
        noise[..., size:] = 0  # on the reward and the end, it would only blur the critic's targets
        outputs = (
            prediction.sample(noise).flatten(0, 1)[:count] * self.outputs.std + self.outputs.mean
        )
        outputs = outputs.clamp(self.outputs.low, self.outputs.high)
        next_state = (state + outputs[:, :size]).clamp(
            self.inputs.low[:size], self.inputs.high[:size]
        )
        return Transitions(
            state, action, outputs[:, size], next_state, outputs[:, size + 1].round()
        )
