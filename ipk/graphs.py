"""CUDA graphs: a small network's step takes longer to launch, kernel by kernel, than to run."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from ipk.precision import is_mixed

WARM_UP_CALLS = 3  # cuBLAS and cuDNN make their state in the first ones
MOST_GRAPHS = 4  # each holds its own memory


class Graphed[Result]:
    """A function of nested tensors that, on a GPU, is recorded once for a shape and replayed.

    It must change other tensors only in place, and neither read them on the host nor copy to them
    from there.
    """

    def __init__(self, function: Callable[..., Result]) -> None:
        self._function = function
        self._calls: Counter[Any] = Counter()
        self._recordings: dict[Any, _Recording] = {}

    def __call__(self, device: torch.device, *inputs: Any) -> Result:
        if device.type != "cuda":
            return self._function(*inputs)
        shapes = is_mixed(), *(getattr(leaf, "shape", leaf) for leaf in tree_leaves(inputs))
        if shapes not in self._recordings:
            self._calls[shapes] += 1
            if self._calls[shapes] <= WARM_UP_CALLS or len(self._recordings) == MOST_GRAPHS:
                return self._function(*inputs)
            self._recordings[shapes] = _Recording(self._function, inputs)
        return self._recordings[shapes].replay(inputs)


class _Recording:
    def __init__(self, function: Callable[..., Any], inputs: tuple[Any, ...]) -> None:
        self._inputs, self._graph = _copied(inputs), torch.cuda.CUDAGraph()
        # NCCL's own threads go on using the GPU meanwhile.
        with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
            self._outputs = function(*self._inputs)

    def replay(self, inputs: tuple[Any, ...]) -> Any:
        for kept, given in zip(tree_leaves(self._inputs), tree_leaves(inputs), strict=True):
            if torch.is_tensor(kept):
                kept.copy_(given)
        self._graph.replay()
        return _copied(self._outputs)


def _copied(tensors: Any) -> Any:
    return tree_map_only(Tensor, torch.clone, tensors)


def beside(constant: Tensor, other: Tensor) -> Tensor:
    """A constant on the other tensor's device. It is copied only once, so a graph may use it."""
    return constant if other.is_cpu else _moved(constant, other.device)


@cache  # a graph holds only the copy's address
def _moved(constant: Tensor, device: torch.device) -> Tensor:
    with torch.inference_mode(False):
        return constant.to(device)
