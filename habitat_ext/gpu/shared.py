"""The CPU renderer's camera and shading code, compiled for one GPU thread and not eight lanes."""

import math
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numba import cuda

from habitat_ext.render import raster, view

device_function = cuda.jit(device=True)
_FAR_OUT = np.float32(2**30)


def _floor(value: Any) -> Any:
    return np.int32(math.floor(min(max(value, -_FAR_OUT), _FAR_OUT)))


_ON_ONE_LANE = {
    "lesser": lambda a, b: a if a < b else b,
    "greater": lambda a, b: a if a > b else b,
    "floor": _floor,
    "exponent": lambda value: math.frexp(value)[1] - 1,
    "gather": lambda array, index: array[index],
}


def _recompiled(*modules: ModuleType) -> SimpleNamespace:
    """The modules' kernels, with the names that they use bound to the GPU's functions."""
    names: dict[str, Any] = {}
    for module in modules:
        names |= vars(module)
    for name, value in list(names.items()):
        if source := _ON_ONE_LANE.get(name):
            names[name] = device_function(source)
        elif source := getattr(value, "py_func", None):
            names[name] = device_function(FunctionType(source.__code__, names))
    return SimpleNamespace(**names)


shared = _recompiled(view, raster)
