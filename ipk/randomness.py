"""A separate stream of random numbers for each environment of a batch.

An episode that is given its own key then plays out the same, whatever runs beside it.
"""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


def key_of(*names: object) -> int:
    """A 63-bit key that depends on nothing but the names' text."""
    return (
        int.from_bytes(hashlib.sha256(repr(tuple(map(str, names))).encode()).digest()[:8], "big")
        >> 1
    )


class Streams:
    """SplitMix64 generators, whose whole state is one counter each."""

    def __init__(self, keys: Any) -> None:
        self.counters = np.array(keys, np.uint64)

    def uniform(self, size: int = 1) -> NDArray[np.float64]:
        """Shape (environments, size), strictly between 0 and 1."""
        bits = self.counters[:, None] + _STRIDE * np.arange(1, size + 1, dtype=np.uint64)
        self.counters = bits[:, -1].copy()
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
        return (((bits ^ bits >> 31) >> 12) + 0.5) / 2**52

    def normal(self, size: int) -> NDArray[np.float32]:
        return ndtri(self.uniform(size)).astype(np.float32)

    def choose(self, weights: NDArray[Any]) -> NDArray[np.int64]:
        """A column for each row, in proportion to its weight."""
        cumulative = weights.cumsum(1)
        return (cumulative[:, :-1] < self.uniform() * cumulative[:, -1:]).sum(1)
