"""AdamW and Muon (Jordan et al., 2024). A step uses up the gradients.

`torch.optim` takes over a second to import, and longer to start a small network's step than to
take it. Its Muon computes in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from ipk.saved import Saved

_POLYNOMIAL = 3.4445, -4.7750, 2.0315
_ITERATIONS = 5
_ADAM_SIZE = 0.2  # the usual root mean square of an Adam update, so that one learning rate serves


def _take_gradients(weights: list[Tensor]) -> list[Tensor]:
    gradients = [torch.zeros_like(each) if each.grad is None else each.grad for each in weights]
    for weight in weights:
        weight.grad = None
    return gradients


class Adam(Saved):
    """With decoupled weight decay, in torch's fused kernel."""

    PARTS = "means", "squares", "steps"

    def __init__(
        self,
        weights: Iterable[Tensor],
        learning_rate: float,
        weight_decay: float = 0.0,
        epsilon: float = 1e-8,
    ) -> None:
        self.weights, self.learning_rate = list(weights), learning_rate
        self._weight_decay, self._epsilon = weight_decay, epsilon
        self.means = [torch.zeros_like(weight) for weight in self.weights]
        self.squares = [torch.zeros_like(weight) for weight in self.weights]
        self.steps = self.weights[0].new_zeros(())

    @torch.no_grad()
    def step(self) -> None:
        self.steps += 1
        torch._fused_adamw_(
            self.weights,
            _take_gradients(self.weights),
            self.means,
            self.squares,
            [],
            [self.steps] * len(self.weights),
            lr=self.learning_rate,
            beta1=0.9,
            beta2=0.999,
            weight_decay=self._weight_decay,
            eps=self._epsilon,
            amsgrad=False,
            maximize=False,
        )


def orthogonalise(matrix: Tensor) -> Tensor:
    """Bring every singular value near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    a, b, c = _POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix


class Muon(Saved):
    """Momentum whose updates, which are matrices, are orthogonalised."""

    PARTS = ("velocities",)

    def __init__(
        self, weights: Iterable[Tensor], learning_rate: float, momentum: float = 0.9
    ) -> None:
        self.weights, self.learning_rate, self._momentum = list(weights), learning_rate, momentum
        self.velocities = [torch.zeros_like(weight) for weight in self.weights]

    @torch.no_grad()
    def step(self) -> None:
        gradients = _take_gradients(self.weights)
        for weight, gradient, velocity in zip(
            self.weights, gradients, self.velocities, strict=True
        ):
            velocity.lerp_(gradient, 1 - self._momentum)
            update = orthogonalise(gradient.lerp(velocity, self._momentum).flatten(1))
            size = _ADAM_SIZE * max(update.shape) ** 0.5
            weight.add_(update.reshape(weight.shape), alpha=-self.learning_rate * size)
