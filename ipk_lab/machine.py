"""Set this process up for its share of the machine, and start the other workers."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import numba
import torch

from ipk.errors import UsageError
from ipk.team import MEETING_POINT
from ipk_lab.cli import reporting_errors

GRACE_SECONDS = 10


def choose_device(name: str) -> torch.device:
    """A bare `cuda` is the GPU that belongs to this process's local rank."""
    if name == "cpu":
        return torch.device(name)
    kind, _, index = name.partition(":")
    if kind != "cuda" or not (index or "0").isdigit():
        raise UsageError(f"The device must be cpu, cuda or cuda:N, not {name!r}.")
    number = int(index or os.environ.get("LOCAL_RANK", "0"))
    if number >= torch.cuda.device_count():
        raise UsageError(
            f"There is no GPU {number}: torch sees {torch.cuda.device_count()}. Use --device cpu."
        )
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


def stop_with_parent() -> None:
    """In a child process: act on SIGTERM when the parent dies, and leave Ctrl-C to the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch(parent: Any) -> None:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, args=(multiprocessing.parent_process(),), daemon=True).start()


@contextmanager
def local_workers(count: int, work: Callable[[], None]) -> Iterator[None]:
    """Make this process rank 0 of `count`, and have the others do `work`."""
    if count == 1 or "WORLD_SIZE" in os.environ:
        yield
        return
    with tempfile.TemporaryDirectory() as folder:
        before = os.environ.copy()
        os.environ.update(
            {
                "WORLD_SIZE": str(count),
                "LOCAL_WORLD_SIZE": str(count),
                MEETING_POINT: f"file://{Path(folder, 'team')}",
                "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
            }
        )
        spawn = multiprocessing.get_context("spawn")
        workers = [spawn.Process(target=_as_rank, args=(rank, work)) for rank in range(1, count)]
        try:
            for worker in workers:
                worker.start()
            yield
            for worker in workers:
                worker.join(GRACE_SECONDS)
        finally:
            for worker in filter(BaseProcess.is_alive, workers):
                worker.kill()
                worker.join()
            os.environ.clear()
            os.environ.update(before)


def _as_rank(rank: int, work: Callable[[], None]) -> None:
    stop_with_parent()
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank))
    with reporting_errors(f"Rank {rank}"):
        work()
