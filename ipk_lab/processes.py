"""Child processes: the other ranks of a run on this machine, and a study's jobs."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from ipk.errors import UsageError
from ipk.team import MEETING_POINT
from ipk_lab.errors import message_for

GRACE_SECONDS = 10
STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGUSR1") if hasattr(signal, name)
]
_SPAWN = multiprocessing.get_context("spawn")


@contextmanager
def on_stop_signals(handle: Callable[[int], None]) -> Iterator[None]:
    can_catch = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, lambda caught, _: handle(caught))
        for number in STOP_SIGNALS
        if can_catch
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class Child:
    """Does `work`, and keeps its error for the parent to report. It gets SIGTERM if we die."""

    def __init__(self, work: Callable[[], None], environment: dict[str, str] | None = None) -> None:
        self._errors, theirs = _SPAWN.Pipe(duplex=False)
        self.process = _SPAWN.Process(target=_run, args=(work, environment or {}, theirs))
        self.process.start()
        theirs.close()

    def error(self, seconds: float = 0) -> str | None:
        """Its message, if it ends with one within so many seconds."""
        try:
            return self._errors.recv() if self._errors.poll(seconds) else None
        except EOFError:
            return None


def _run(work: Callable[[], None], environment: dict[str, str], errors: Any) -> None:
    def stop_with_parent() -> None:
        cast(Any, multiprocessing.parent_process()).join()
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to pass on
    threading.Thread(target=stop_with_parent, daemon=True).start()
    os.environ.update(environment)
    try:
        work()
    except Exception as error:
        errors.send(message_for(error)[:10_000])
        sys.exit(1)


@contextmanager
def local_workers(count: int, work: Callable[[], None]) -> Iterator[None]:
    """Make this process rank 0 of `count`, and have the others do `work`."""
    if count == 1 or "WORLD_SIZE" in os.environ:
        yield
        return
    with tempfile.TemporaryDirectory() as folder:
        before = os.environ.copy()
        os.environ.update(WORLD_SIZE=str(count), LOCAL_WORLD_SIZE=str(count))
        os.environ[MEETING_POINT] = f"file://{Path(folder, 'team')}"
        os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
        ranks = [Child(work, {"RANK": str(n), "LOCAL_RANK": str(n)}) for n in range(1, count)]
        try:
            yield
            for rank in ranks:
                rank.process.join(GRACE_SECONDS)
        except ConnectionError:
            if cause := next(filter(None, (rank.error(GRACE_SECONDS) for rank in ranks)), None):
                raise UsageError(cause) from None
            raise
        finally:
            for rank in ranks:
                rank.process.kill()
                rank.process.join()
            os.environ.clear()
            os.environ.update(before)
