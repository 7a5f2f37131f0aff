"""Set this process up for its share of the machine, and start the other workers."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numba
import torch

from ipk.errors import UsageError
from ipk.team import MEETING_POINT

GRACE_SECONDS = 10


def choose_device(name: str) -> torch.device:
    """A bare `cuda` is the GPU that belongs to this process's local rank."""
    if name == "cpu":
        return torch.device(name)
    kind, _, index = name.partition(":")
    if kind != "cuda" or not (index or "0").isdigit():
        raise UsageError(f"The device must be cpu, cuda or cuda:N, not {name!r}.")
    number = int(index or os.environ.get("LOCAL_RANK", 0))
    if number >= torch.cuda.device_count():
        raise UsageError(
            f"There is no GPU {number}: torch sees {torch.cuda.device_count()}. Use --device cpu."
        )
    torch.cuda.set_device(number)
    return torch.device("cuda", number)


def use_threads(threads: int) -> None:
    """0 divides the cores that this process may use among the ranks on its machine."""
    cores = numba.config.NUMBA_NUM_THREADS
    threads = min(cores, threads or max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1))))
    numba.set_num_threads(threads)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # saturated gates make them, and CPUs handle them slowly


@contextmanager
def local_workers(count: int, arguments: list[str]) -> Iterator[None]:
    """Make this process rank 0 of `count`, and run the same command for the others."""
    if count == 1 or "WORLD_SIZE" in os.environ:
        yield
        return
    with tempfile.TemporaryDirectory() as folder:
        shared = {
            "WORLD_SIZE": str(count),
            "LOCAL_WORLD_SIZE": str(count),
            MEETING_POINT: f"file://{Path(folder, 'team')}",
            "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        }
        before = os.environ.copy()
        os.environ.update(shared)
        workers = [
            subprocess.Popen(
                [sys.executable, "-m", "ipk_lab", *arguments],
                env=os.environ | {"RANK": str(rank), "LOCAL_RANK": str(rank)},
            )
            for rank in range(1, count)
        ]
        try:
            yield
            for worker in workers:
                worker.wait(GRACE_SECONDS)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
            os.environ.clear()
            os.environ.update(before)
