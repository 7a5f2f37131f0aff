"""The prior's value function, as the potential of a task that supplies none."""

import torch
from torch import Tensor, nn

from ipk.replay import Transitions

RIDGE = 1e-3


class PriorValue(nn.Module):
    """Quadratic in each entry of the state, and held to the values that the prior met."""

    weights: Tensor
    bounds: Tensor

    def __init__(self, state_size: int) -> None:
        super().__init__()
        self.register_buffer("weights", torch.zeros(2 * state_size + 1))
        self.register_buffer("bounds", torch.zeros(2))

    def forward(self, state: Tensor) -> Tensor:
        return (_features(state) @ self.weights).clamp(*self.bounds)

    def fit(self, data: Transitions, gamma: float) -> None:
        """Least-squares temporal differences."""
        now = _features(data.state).double()
        later = _features(data.next_state).double() * (1 - data.terminated[:, None])
        ridge = RIDGE * torch.diag((1 - gamma) * now.square().sum(0) + 1)
        weights = torch.linalg.solve(
            now.T @ (now - gamma * later) + ridge, now.T @ data.reward.double()
        )
        self.weights, self.bounds = weights.float(), torch.stack((now @ weights).aminmax()).float()


def _features(state: Tensor) -> Tensor:
    return torch.cat([state, state**2, torch.ones_like(state[:, :1])], 1)
