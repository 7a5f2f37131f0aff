"""End a rank whose team has gone silent.

A cut link or a frozen machine closes no connection, so a collective would wait out its timeout,
which has to be long enough for a rank that evaluates or saves.
"""

import logging
import os
import threading
from contextlib import suppress
from typing import Any

BEAT_SECONDS, MOST_MISSED_BEATS = 2.0, 20
LOST = "The same command resumes from the last checkpoint."

logger = logging.getLogger(__name__)


class Heartbeat:
    """One thread counts up in the team's store. Since it may hang there, another one watches."""

    def __init__(self, store: Any, rank: int, size: int) -> None:
        self._store, self._rank = store, rank
        self._keys = [f"heartbeat {each}" for each in range(size)]
        self._beats = [b""] * size
        self._stopped = threading.Event()
        self._threads = [
            threading.Thread(target=work, daemon=True) for work in (self._beat, self._watch)
        ]
        for thread in self._threads:
            thread.start()

    def _beat(self) -> None:
        with suppress(RuntimeError):  # the store is gone, and the silence will tell
            for key in self._keys:  # reading one that is not there yet would block
                self._store.add(key, 0)
            while not self._stopped.wait(BEAT_SECONDS):
                self._store.add(self._keys[self._rank], 1)
                self._beats = self._store.multi_get(self._keys)

    def _watch(self) -> None:
        """It counts looks, not seconds, so that a job that was suspended as a whole lives on."""
        seen, missed = self._beats, [0] * len(self._keys)
        while not self._stopped.wait(BEAT_SECONDS):
            before, seen = seen, self._beats
            missed = [(n + 1) * (a == b) for n, a, b in zip(missed, before, seen, strict=True)]
            silent = [rank for rank, count in enumerate(missed) if count >= MOST_MISSED_BEATS]
            if silent:
                who = "the other ranks" if self._rank in silent else f"rank {silent[0]}"
                seconds = BEAT_SECONDS * MOST_MISSED_BEATS
                logger.error(
                    "Rank %d has not heard from %s for %g s. %s", self._rank, who, seconds, LOST
                )
                os._exit(1)  # the main thread is stuck where no exception reaches it

    def stop(self) -> None:
        self._stopped.set()
        for thread in self._threads:
            thread.join(BEAT_SECONDS)
