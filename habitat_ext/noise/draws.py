"""Random numbers that are drawn once, and then read from wherever a key points.

A full-size frame needs over a million, which take ten times as long to draw as it takes to render.
The noise also depends on its key alone, so an episode plays out the same whatever runs beside it.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

POOL = 2**20
LONGEST_RUN = 2**14  # of normals that may be read from any start


@functools.cache
def _uniforms() -> NDArray[np.float64]:
    return np.random.default_rng(0).random(POOL)


@functools.cache
def normals() -> NDArray[np.float32]:
    return np.random.default_rng(1).standard_normal(POOL + LONGEST_RUN, np.float32)


def uniforms(keys: NDArray[Any], count: int) -> NDArray[np.float64]:
    """Shape (keys, count). Keys that follow each other get stretches that follow each other."""
    return _uniforms()[(keys[:, None] % POOL * count + np.arange(count)) % POOL]


def starts(keys: NDArray[Any], count: int) -> NDArray[np.int64]:
    """Places in `normals`, in the shape (keys, count)."""
    return (uniforms(keys, count) * POOL).astype(np.int64)
