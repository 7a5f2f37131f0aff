"""Compile functions with Numba and keep the machine code on disk."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from habitat_ext.storage import cache_folder, source_digest

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: bool) -> Function:
    # Numba checks only the function's own file for changes, so a kernel would keep a stale copy of
    # those it calls. Kernels stay within their subpackage, whose digest names the cache.
    subpackage = str(Path(function.__code__.co_filename).parent)
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder("kernels", source_digest(subpackage, "kernels.py")))
    try:
        return cast(Function, numba.njit(function, cache=True, error_model="numpy", **options))
    finally:
        numba.config.CACHE_DIR = usual


def kernel(function: Function) -> Function:
    return _compile(function)


def parallel_kernel(function: Function) -> Function:
    """A kernel whose `prange` loop runs on all cores."""
    return _compile(function, parallel=True)


def inner_kernel(function: Function) -> Function:
    """A step of another kernel. It cannot allocate, and so pays for no reference counting."""
    compile_step = numba.njit(
        error_model="numpy", forceinline=True, _nrt=False, no_cpython_wrapper=True
    )
    return cast(Function, compile_step(function))
