"""Multilayer perceptrons: several as one batched product, and one that pools a table's rows."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from ipk import perceptron
from ipk.precision import is_mixed

# In a smaller product, casting to bfloat16 costs most of its gain.
MIXED_ROWS, MIXED_WIDTH = 32, 192


class Ensemble(nn.Module):
    """Maps (batch, in) or (members, batch, in) to (members, batch, out).

    Each member's weights are one vector: for each layer, its matrix's rows and then its bias.
    """

    def __init__(
        self,
        members: int,
        sizes: Sequence[int],
        layer_norm: bool = False,
        smooth: bool = False,
        last_gain: float = 1.0,
    ) -> None:
        super().__init__()
        self.sizes, self.layer_norm, self.smooth = tuple(map(int, sizes)), layer_norm, smooth
        self._shapes = [
            (rows, after) for before, after in pairwise(self.sizes) for rows in (before, 1)
        ]
        parts = []
        for index, (rows, columns) in enumerate(self._shapes):
            bound = self.sizes[index // 2] ** -0.5  # as nn.Linear starts
            gain = last_gain if index >= len(self._shapes) - 2 else 1.0
            parts.append(gain * torch.empty(members, rows * columns).uniform_(-bound, bound))
        self.weights = nn.Parameter(torch.cat(parts, 1))
        self._is_wide = [min(pair) >= MIXED_WIDTH for pair in pairwise(self.sizes[:-1])] + [False]

    def forward(self, values: Tensor, members: Tensor | None = None) -> Tensor:
        """`members` picks the networks to run."""
        weights = self.weights if members is None else self.weights[members]
        mixes = is_mixed() and values.shape[-2] >= MIXED_ROWS and any(self._is_wide)
        if values.is_cpu and not (mixes or torch.compiler.is_compiling()):
            return perceptron.run(weights, values, self.sizes, (self.layer_norm, self.smooth))
        return self.layer_by_layer(weights, values.expand(len(weights), -1, -1), mixes)

    def layer_by_layer(self, weights: Tensor, values: Tensor, mixes: bool = False) -> Tensor:
        parts = weights.split([rows * columns for rows, columns in self._shapes], 1)
        for index, is_wide in enumerate(self._is_wide):
            if index:
                if self.layer_norm:
                    ones = values.new_ones(values.shape[-1])  # torch is twice as slow without
                    values = functional.layer_norm(values, ones.shape, ones, 0 * ones)
                values = functional.silu(values) if self.smooth else values.relu()
            matrix, bias = (
                parts[at].unflatten(1, self._shapes[at]) for at in (2 * index, 2 * index + 1)
            )
            if mixes:
                kind = torch.bfloat16 if is_wide else weights.dtype
                values, matrix, bias = values.to(kind), matrix.to(kind), bias.to(kind)
            values = torch.baddbmm(bias, values, matrix)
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
