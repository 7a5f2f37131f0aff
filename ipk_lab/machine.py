"""Set this process up for its share of the machine."""

import os

import numba
import torch

from ipk.errors import UsageError


def choose_device(name: str) -> torch.device:
    """A bare `cuda` is the GPU that belongs to this process's local rank."""
    if name == "cpu":
        return torch.device(name)
    kind, _, index = name.partition(":")
    if kind != "cuda" or not (index or "0").isdigit():
        raise UsageError(f"The device must be cpu, cuda or cuda:N, not {name!r}.")
    number = int(index or os.environ.get("LOCAL_RANK", "0"))
    if number >= (found := torch.cuda.device_count()):
        raise UsageError(f"There is no GPU {number}; torch sees {found}. Each worker needs one.")
    torch.cuda.set_device(number)
    return torch.device("cuda", number)


def cores() -> int:
    """Those that this process may use."""
    return numba.config.NUMBA_NUM_THREADS


def use_threads(threads: int) -> None:
    """0 divides the cores among the ranks on this machine."""
    threads = min(cores(), threads or max(1, cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1))))
    numba.set_num_threads(threads)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # saturated gates make them, and CPUs handle them slowly
