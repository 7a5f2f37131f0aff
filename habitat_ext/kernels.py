"""Compile functions with Numba and keep the machine code on disk."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba

from habitat_ext.storage import cache_folder, source_digest


def _compile[F: Callable[..., Any]](function: F, **options: Any) -> F:
    # Numba checks only the function's own file for changes, so a kernel would keep a stale copy of
    # those it calls. Kernels stay within their subpackage, whose digest names the cache.
    subpackage = str(Path(function.__code__.co_filename).parent)
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder("kernels", source_digest(subpackage, "kernels.py")))
    try:
        return cast(F, numba.njit(function, cache=True, error_model="numpy", **options))
    finally:
        numba.config.CACHE_DIR = usual


def kernel[F: Callable[..., Any]](function: F) -> F:
    return _compile(function)


def parallel_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel whose `prange` loop runs on all cores."""
    return _compile(function, parallel=True)


def summing_kernel[F: Callable[..., Any]](function: F) -> F:
    """A step of another kernel that may add in any order, and so is vectorised."""
    return _compile(function, fastmath={"reassoc", "contract"}, forceinline=True, _nrt=False)


def inner_kernel[F: Callable[..., Any]](function: F) -> F:
    """A step of another kernel. It cannot allocate, and so pays for no reference counting."""
    compile_step = numba.njit(
        error_model="numpy", forceinline=True, _nrt=False, no_cpython_wrapper=True
    )
    return cast(F, compile_step(function))
