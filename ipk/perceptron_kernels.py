"""The passes of perceptrons. A task takes one block of rows through all layers of one member.

A member's weights are one vector: for each layer, its matrix's rows and then its bias. What a task
keeps is one vector too: for each hidden layer, its values before activation and then their scales.
"""

import math
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs

EPSILON = 1e-5  # the layer norm's
_ZERO, _ONE, _LOG_2 = np.float32(0), np.float32(1), np.float32(np.log(2))
_FAR_OUT = np.float32(60)  # beyond it, the sigmoid is as good as 0 or 1
_TAYLOR = tuple(np.float32(1 / math.factorial(power)) for power in range(6, -1, -1))

Design = tuple[bool, bool]  # whether hidden layers are normalised, and whether SiLU replaces ReLU


def _kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Cached beside the simulator's kernels, since the install may be read-only."""
    root = os.environ.get("IPK_CACHE") or platformdirs.user_cache_dir("ipk-nav")
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(Path(root, "kernels"))
    try:
        fast = {"reassoc", "contract"}  # so that sums are vectorised
        return numba.njit(function, cache=True, error_model="numpy", fastmath=fast, **options)
    finally:
        numba.config.CACHE_DIR = usual


@partial(_kernel, parallel=True)
def forward(is_shared: bool, *given: Any) -> None:
    """`kept` is (members, blocks, room)."""
    weights, sizes, design, inputs, kept, outputs = given
    tasks = kept.shape[0] * kept.shape[1]
    if is_shared:
        for task in numba.prange(tasks):
            _forward(np.int64(task), weights, sizes, design, inputs, kept, outputs)
    else:
        for task in range(tasks):
            _forward(task, weights, sizes, design, inputs, kept, outputs)


@partial(_kernel, parallel=True)
def backward(is_shared: bool, *given: Any) -> None:
    """`by_weights` gets each block's gradients apart. An empty array of gradients is not wanted."""
    weights, sizes, design, inputs, kept, slopes, by_weights, by_inputs = given
    tasks = kept.shape[0] * kept.shape[1]
    if is_shared:
        for task in numba.prange(tasks):
            _backward(
                np.int64(task), weights, sizes, design, inputs, kept, slopes, by_weights, by_inputs
            )
    else:
        for task in range(tasks):
            _backward(task, weights, sizes, design, inputs, kept, slopes, by_weights, by_inputs)


@_kernel
def _forward(
    task: int, weights: Any, sizes: Any, design: Design, inputs: Any, kept: Any, outputs: Any
) -> None:
    (member, block, first, end), (layer_norm, smooth) = _share(task, kept, inputs), design
    values = inputs[member % len(inputs), first:end]
    for layer in range(len(sizes) - 1):
        matrix, bias = _layer(weights[member], sizes, layer)
        if layer == len(sizes) - 2:
            _affine(values, matrix, bias, outputs[member, first:end])
        else:
            hidden, scales = _hidden(kept[member, block], sizes, layer, end - first)
            _affine(values, matrix, bias, hidden)
            if layer_norm:
                _normalise(hidden, scales)
            values = _activated(hidden, smooth)


@_kernel
def _backward(
    task: int,
    weights: Any,
    sizes: Any,
    design: Design,
    inputs: Any,
    kept: Any,
    all_slopes: Any,
    by_weights: Any,
    by_inputs: Any,
) -> None:
    (member, block, first, end), (layer_norm, smooth) = _share(task, kept, inputs), design
    slopes = all_slopes[member, first:end]
    for layer in range(len(sizes) - 2, 0, -1):
        hidden, scales = _hidden(kept[member, block], sizes, layer - 1, end - first)
        if by_weights.size:
            by_matrix, by_bias = _layer(by_weights[block, member], sizes, layer)
            _affine_gradients(_activated(hidden, smooth), slopes, by_matrix, by_bias)
        slopes = np.dot(slopes, _layer(weights[member], sizes, layer)[0].T)
        _back_through_activation(slopes, hidden, smooth)
        if layer_norm:
            _back_through_norm(slopes, hidden, scales)
    if by_weights.size:
        by_matrix, by_bias = _layer(by_weights[block, member], sizes, 0)
        _affine_gradients(inputs[member % len(inputs), first:end], slopes, by_matrix, by_bias)
    if by_inputs.size:
        np.dot(slopes, _layer(weights[member], sizes, 0)[0].T, by_inputs[member, first:end])


@_kernel
def _share(task: int, kept: Any, inputs: Any) -> tuple[int, int, int, int]:
    """A task's member and block, and where its rows start and end."""
    blocks, rows = kept.shape[1], inputs.shape[1]
    member, block = divmod(task, blocks)
    return member, block, rows * block // blocks, rows * (block + 1) // blocks


@_kernel
def _layer(weights: Any, sizes: Any, layer: int) -> tuple[Any, Any]:
    start, before, after = 0, sizes[layer], sizes[layer + 1]
    for earlier in range(layer):
        start += (sizes[earlier] + 1) * sizes[earlier + 1]
    both = weights[start : start + (before + 1) * after].reshape(before + 1, after)
    return both[:-1], both[-1]


@_kernel
def _hidden(kept: Any, sizes: Any, layer: int, rows: int) -> tuple[Any, Any]:
    start, width = rows * (sizes[1 : layer + 1].sum() + layer), sizes[layer + 1]
    end = start + rows * width
    return kept[start:end].reshape(rows, width), kept[end : end + rows]


@_kernel
def _affine(values: Any, matrix: Any, bias: Any, result: Any) -> None:
    np.dot(values, matrix, result)
    for row in range(len(result)):
        for column in range(len(bias)):
            result[row, column] += bias[column]


@_kernel
def _affine_gradients(values: Any, slopes: Any, by_matrix: Any, by_bias: Any) -> None:
    np.dot(values.T, slopes, by_matrix)
    by_bias[:] = 0
    for row in range(len(slopes)):
        for column in range(len(by_bias)):
            by_bias[column] += slopes[row, column]


@partial(_kernel, forceinline=True)
def _sigmoid(value: Any) -> Any:
    """The C library's exp would keep a loop from being vectorised."""
    power = -min(max(value, -_FAR_OUT), _FAR_OUT) / _LOG_2
    whole = np.rint(power)
    rest, series = (power - whole) * _LOG_2, _ZERO
    for factor in _TAYLOR:
        series = series * rest + factor
    return _ONE / (_ONE + series * np.int32(np.int32(whole) + 127 << 23).view(np.float32))


@_kernel
def _activated(hidden: Any, smooth: bool) -> Any:
    result = np.empty_like(hidden)
    source, target = hidden.ravel(), result.ravel()
    if smooth:
        for index in range(len(source)):
            target[index] = source[index] * _sigmoid(source[index])
    else:
        for index in range(len(source)):
            target[index] = _ZERO if source[index] < 0 else source[index]  # a NaN stays one
    return result


@_kernel
def _back_through_activation(slopes: Any, hidden: Any, smooth: bool) -> None:
    source, target = hidden.ravel(), slopes.ravel()
    if smooth:
        for index in range(len(source)):
            share = _sigmoid(source[index])
            target[index] *= share * (_ONE + source[index] * (_ONE - share))
    else:
        for index in range(len(source)):
            target[index] *= np.float32(source[index] > 0)


@_kernel
def _normalise(hidden: Any, scales: Any) -> None:
    rows, width = hidden.shape
    for row in range(rows):
        total = squares = _ZERO
        for column in range(width):
            total += hidden[row, column]
        mean = total / np.float32(width)
        for column in range(width):
            squares += (hidden[row, column] - mean) ** 2
        scales[row] = scale = np.float32(1 / np.sqrt(squares / width + EPSILON))
        for column in range(width):
            hidden[row, column] = (hidden[row, column] - mean) * scale


@_kernel
def _back_through_norm(slopes: Any, hidden: Any, scales: Any) -> None:
    rows, width = hidden.shape
    for row in range(rows):
        shift = stretch = _ZERO
        for column in range(width):
            shift += slopes[row, column]
            stretch += slopes[row, column] * hidden[row, column]
        shift, stretch, scale = shift / np.float32(width), stretch / np.float32(width), scales[row]
        for column in range(width):
            slopes[row, column] = scale * (
                slopes[row, column] - shift - stretch * hidden[row, column]
            )
