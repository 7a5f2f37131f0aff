"""An LSTM for a few environments on a CPU, where the time goes to reading its weights.

torch's kernel repacks them in every call, and needs a padded column for every episode.
Arrays are (steps, envs, ...), and gates are in torch's order: input, forget, candidate, output.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.nn import functional

from habitat_ext.kernels import parallel_kernel, summing_kernel

MOST_ENVS, LEAST_UNITS = 8, 256


def pays(envs: int, units: int) -> bool:
    return envs <= MOST_ENVS and units >= LEAST_UNITS


def recur(lstm: Any, sequence: Tensor, memory: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
    """An environment's `memory` is its layers' outputs and then their cells. A start empties it."""
    outputs, cells = [], []
    for layer, before in enumerate(zip(*memory.transpose(0, 1).chunk(2), strict=True)):
        from_input, from_output, bias, other_bias = lstm.all_weights[layer]
        driven = _linear(sequence, from_input, bias + other_bias)
        sequence, cell = _Recur.apply(driven, from_output, *before, ~starts)
        outputs.append(sequence[-1])
        cells.append(cell)
    return sequence, torch.stack(outputs + cells, 1)


def _linear(sequence: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if torch.is_grad_enabled() or len(sequence) > 1:
        return functional.linear(sequence, weight, bias)
    return torch.from_numpy(_product(sequence[0].contiguous().numpy(), weight.numpy()))[None] + bias


class _Recur(torch.autograd.Function):
    """The first state gets no gradient."""

    @staticmethod
    def forward(
        context: Any, driven: Tensor, weight: Tensor, output: Tensor, cell: Tensor, goes_on: Tensor
    ) -> tuple[Tensor, Tensor]:
        gates, (outputs, cells) = driven.clone(), driven.new_empty(2, len(driven) + 1, *cell.shape)
        outputs[0], cells[0] = output, cell
        _forward(*(each.detach().numpy() for each in (weight, goes_on, gates, outputs, cells)))
        context.save_for_backward(weight, goes_on, gates, outputs, cells)
        context.mark_non_differentiable(cell := cells[-1].clone())
        return outputs[1:].clone(), cell

    @staticmethod
    def backward(context: Any, slopes: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        weight, goes_on, gates, outputs, cells = context.saved_tensors
        by_gates = torch.empty_like(gates)
        given = weight.T[None], goes_on, gates, cells, slopes  # torch copies a bare matrix slowly
        _backward(*(each.detach().contiguous().numpy() for each in (*given, by_gates)))
        read = outputs[:-1] * goes_on[..., None]
        return by_gates, by_gates.flatten(0, 1).T @ read.flatten(0, 1), None, None, None


@summing_kernel
def _dot(a: Any, b: Any) -> Any:
    total = np.float32(0)
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@summing_kernel
def _sigmoid(value: Any) -> Any:
    return np.float32(1) / (np.float32(1) + np.exp(-value))


@summing_kernel
def _tanh(value: Any) -> Any:
    """Four times as fast as the C library's."""
    return np.float32(2) * _sigmoid(value + value) - np.float32(1)


@parallel_kernel
def _product(rows: Any, weight: Any) -> Any:
    result = np.empty((len(rows), len(weight)), np.float32)
    for unit in prange(len(weight)):
        for row in range(len(rows)):
            result[row, unit] = _dot(weight[unit], rows[row])
    return result


@parallel_kernel
def _forward(weight: Any, goes_on: Any, gates: Any, outputs: Any, cells: Any) -> None:
    """`gates` holds the input's share, and gets the open gates. Step t leads to state t + 1."""
    steps, envs, units = len(gates), gates.shape[1], cells.shape[2]
    for step in range(steps):
        for unit in prange(units):
            for env in range(envs):
                kept, own = np.float32(goes_on[step, env]), gates[step, env, unit::units]
                for gate in range(4):
                    total = own[gate] + kept * _dot(weight[gate * units + unit], outputs[step, env])
                    own[gate] = _tanh(total) if gate == 2 else _sigmoid(total)
                cell = own[1] * kept * cells[step, env, unit] + own[0] * own[2]
                cells[step + 1, env, unit] = cell
                outputs[step + 1, env, unit] = own[3] * _tanh(cell)


@parallel_kernel
def _backward(
    transposed: Any, goes_on: Any, gates: Any, cells: Any, slopes: Any, by_gates: Any
) -> None:
    steps, envs, units = slopes.shape
    carried = np.zeros((envs, units), np.float32)  # to each cell from the next step's
    for step in range(steps - 1, -1, -1):
        for unit in prange(units):
            for env in range(envs):
                by_output = slopes[step, env, unit]
                if step + 1 < steps and goes_on[step + 1, env]:
                    by_output += _dot(transposed[0, unit], by_gates[step + 1, env])
                write, keep, candidate, show = gates[step, env, unit::units]
                kept, shown = goes_on[step, env], _tanh(cells[step + 1, env, unit])
                by_cell = carried[env, unit] + by_output * show * (1 - shown**2)
                carried[env, unit] = by_cell * keep * kept
                own = by_gates[step, env, unit::units]
                own[0] = by_cell * candidate * write * (1 - write)
                own[1] = by_cell * kept * cells[step, env, unit] * keep * (1 - keep)
                own[2] = by_cell * write * (1 - candidate**2)
                own[3] = by_output * shown * show * (1 - show)
