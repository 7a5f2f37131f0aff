"""Several multilayer perceptrons that run as one batched product."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


class Ensemble(nn.Module):
    """Maps (batch, in) or (members, batch, in) to (members, batch, out)."""

    def __init__(
        self, members: int, sizes: Sequence[int], layer_norm: bool = False, smooth: bool = False
    ) -> None:
        super().__init__()
        self.members, self.layer_norm = members, layer_norm
        self.activation = functional.silu if smooth else functional.relu
        self.layers = []
        for index, (before, after) in enumerate(pairwise(sizes)):
            bound = before**-0.5  # as nn.Linear starts
            weight = nn.Parameter(torch.empty(members, before, after).uniform_(-bound, bound))
            bias = nn.Parameter(torch.empty(members, 1, after).uniform_(-bound, bound))
            self.register_parameter(f"weight{index}", weight)
            self.register_parameter(f"bias{index}", bias)
            self.layers.append((weight, bias))

    def forward(self, values: Tensor, members: Tensor | None = None) -> Tensor:
        """`members` picks the networks to run."""
        values = values.expand(self.members if members is None else len(members), -1, -1)
        for index, (weight, bias) in enumerate(self.layers):
            if index:
                if self.layer_norm:
                    values = functional.layer_norm(values, values.shape[-1:])
                values = self.activation(values)
            values = (
                torch.baddbmm(bias, values, weight)
                if members is None
                else torch.baddbmm(bias[members], values, weight[members])
            )
        return values
