"""Perceptrons on a CPU, where a whole pass is one kernel and one step of autograd."""

import math
from functools import cache, lru_cache, reduce
from operator import iadd
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor

from ipk import perceptron_kernels as kernels

LEAST_BLOCK_WORK = 2**21  # multiplications that are worth waking a thread for


def run(weights: Tensor, inputs: Tensor, sizes: tuple[int, ...], design: kernels.Design) -> Tensor:
    """From (members, weights) and (rows, in) or (members, rows, in) to (members, rows, out)."""
    if torch.is_grad_enabled():
        return _Pass.apply(weights, inputs, sizes, design)
    return _run(weights, inputs, sizes, design)[0]


def _run(
    weights: Tensor, inputs: Tensor, sizes: tuple[int, ...], design: kernels.Design
) -> tuple[Tensor, Any]:
    """Also returns what the backward kernel needs."""
    vectors, values = weights.numpy(), np.array(inputs.numpy(), copy=None, order="C", ndmin=3)
    is_shared, size_array, room, shape = _plan(
        vectors.shape, values.shape, sizes, torch.get_num_threads()
    )
    given = is_shared, vectors, size_array, design, values, np.empty(room, np.float32)
    kernels.forward(*given, outputs := np.empty(shape, np.float32))
    return torch.from_numpy(outputs), given


@lru_cache
def _plan(weights: Any, inputs: Any, sizes: tuple[int, ...], threads: int) -> tuple[Any, ...]:
    """From shapes: whether threads share the pass, and the shapes of what it keeps and gives."""
    _prepare_process()
    (members, count), (groups, rows, width) = weights, inputs
    if width != sizes[0] or groups not in (1, members):
        raise ValueError(f"{members} networks of sizes {sizes} cannot take the shape {inputs}.")
    blocks = max(1, min(threads // math.gcd(threads, members), rows * count // LEAST_BLOCK_WORK))
    is_shared = threads > 1 and members * rows * count >= 2 * LEAST_BLOCK_WORK
    room = math.ceil(rows / blocks) * sum(size + 1 for size in sizes[1:-1])
    return is_shared, np.array(sizes), (members, blocks, room), (members, rows, sizes[-1])


@cache
def _prepare_process() -> None:
    # Once glibc has freed a block this large, it no longer hands smaller ones back to the system.
    np.empty(31 * 2**20, np.uint8)
    # Numba multiplies with SciPy's BLAS, whose own threads would fight ours.
    import scipy.linalg  # noqa: F401

    for library in ThreadpoolController().select(user_api="blas").lib_controllers:
        if "numpy.libs" not in library.filepath:
            library.set_num_threads(1)


class _Pass(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weights: Tensor, inputs: Tensor, *rest: Any) -> Tensor:
        outputs, context.given = _run(weights, inputs, *rest)
        context.save_for_backward(weights, inputs)
        return outputs

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor | None, ...]:
        weights, inputs = context.saved_tensors
        of_weights, of_inputs, *_ = context.needs_input_grad
        (members, blocks, _), (*_, rows, width) = context.given[-1].shape, inputs.shape
        by_weights = np.empty((blocks, members, weights.shape[1] * of_weights), np.float32)
        by_inputs = np.empty((members, rows, width * of_inputs), np.float32)
        slope_array = np.ascontiguousarray(slopes.numpy())
        kernels.backward(*context.given, slope_array, by_weights, by_inputs)
        return (
            torch.from_numpy(reduce(iadd, by_weights)) if of_weights else None,
            torch.from_numpy(by_inputs) if of_inputs else None,  # autograd sums a shared input's
            None,
            None,
        )
