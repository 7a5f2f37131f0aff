"""Multilayer perceptrons: several as one batched product, and one that pools a table's rows."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from ipk.precision import is_mixed

# In a smaller product, casting to bfloat16 costs most of its gain.
MIXED_ROWS, MIXED_WIDTH = 32, 192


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
        weight: Tensor
        bias: Tensor
        for index, (weight, bias) in enumerate(self.layers):
            if index:
                if self.layer_norm:
                    ones = values.new_ones(values.shape[-1])  # torch is twice as slow without
                    values = functional.layer_norm(values, ones.shape, ones, 0 * ones)
                values = self.activation(values)
            if members is not None:
                weight, bias = weight[members], bias[members]
            if is_mixed():
                is_large = values.shape[1] >= MIXED_ROWS and min(weight.shape[1:]) >= MIXED_WIDTH
                kind = torch.bfloat16 if is_large and index < len(self.layers) - 1 else weight.dtype
                values, weight, bias = values.to(kind), weight.to(kind), bias.to(kind)
            values = torch.baddbmm(bias, values, weight)
        return values


class RowPooling(nn.Module):
    """For states that start with a table: a row for the agent, then one for each thing it sees.

    One network reads each thing beside the agent, so what is learnt in one row holds in all.
    """

    def __init__(self, table: tuple[int, int], sizes: Sequence[int]) -> None:
        super().__init__()
        self._table, (inputs, width, *later) = table, sizes
        rows, columns = table
        self.each = Ensemble(1, [2 * columns, width, width], layer_norm=True)
        self.head = Ensemble(1, [width + inputs - (rows - 1) * columns, width, *later], True)

    def forward(self, state: Tensor) -> Tensor:
        rows, columns = self._table
        own, others = (
            state[:, :columns],
            state[:, columns : rows * columns].unflatten(1, (-1, columns)),
        )
        pairs = torch.cat([others, own[:, None].expand_as(others)], 2)
        read = self.each(pairs.flatten(0, 1))[0].unflatten(0, (-1, rows - 1)).relu()
        pooled = (read * (others != 0).any(2, keepdim=True)).amax(1)  # a row of zeros is empty
        return self.head(torch.cat([pooled, own, state[:, rows * columns :]], 1))
