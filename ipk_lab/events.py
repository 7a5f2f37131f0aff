"""TensorBoard's event file. Its own writer has a thread, where a full disk ends in a traceback."""

import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.record_writer import RecordWriter

from ipk.agent import Metrics


class EventFile:
    """TensorBoard drops what earlier files in the folder hold from `first_step` on."""

    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time():.6f}"
        self._append(step=first_step, file_version="brain.Event:2")
        self._append(step=first_step, session_log={"status": SessionLog.START})

    def add(self, step: int, metrics: Metrics) -> None:
        values = [{"tag": name, "simple_value": value} for name, value in metrics.items()]
        self._append(step=step, summary={"value": values})

    def _append(self, **fields: Any) -> None:
        with self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
