"""A run's files: its config, versions, metrics, TensorBoard events and checkpoints."""

import json
import logging
import os
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock
import yaml

from ipk import checkpoint
from ipk.agent import Metrics
from ipk.errors import UsageError
from ipk_lab.config import FREE_TO_CHANGE, Config
from ipk_lab.events import EventFile
from ipk_lab.options import as_plain, differences, parse
from ipk_lab.presets import read_yaml
from ipk_lab.records import AGENT_FILE

KEPT_CHECKPOINTS = 2
LIBRARIES = "ipk-nav", "torch", "numpy", "numba", "gymnasium"

logger = logging.getLogger(__name__)


def read_metrics(folder: Path) -> list[Metrics]:
    """Without a last line that is still being written."""
    path = folder / "metrics.jsonl"
    try:
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]]
    except ValueError as error:
        raise UsageError(f"{path} has a damaged line: {error}.") from None


def checkpoints(folder: Path) -> list[Path]:
    """The newest first."""
    return sorted(folder.glob("checkpoints/step_*.safetensors"), reverse=True)


def newest_checkpoint(folder: Path) -> dict[str, Any] | None:
    """The newest that is whole."""
    problems = []
    for path in checkpoints(folder):
        try:
            saved = checkpoint.load(path)
        except checkpoint.DamagedError as error:
            problems.append(str(error))
            continue
        for problem in problems:
            logger.warning("%s Going on from %s.", problem, path.name)
        return saved
    if problems:
        raise UsageError(f"No checkpoint can be read. {' '.join(problems)}")
    return None


def check_is_run(folder: Path) -> None:
    """Or that it is free to become one."""
    files = {path.name for path in folder.glob("[!.]*")}
    if files and "config.yaml" not in files:
        raise UsageError(f"{folder} holds files and is not a run. Choose another --out.")


def check_resumable(folder: Path, config: Config, saved: dict[str, Any] | None) -> None:
    if not saved:
        if (folder / AGENT_FILE).exists():
            raise UsageError(f"{folder} has an agent, but no checkpoint to go on from.")
        return
    before = parse(Config, read_yaml(folder / "config.yaml"))
    changes = [
        f"\n  {name}: was {then}, is now {now}"
        for name, then, now in differences(before, config, FREE_TO_CHANGE)
    ]
    if changes:
        raise UsageError(
            f"{folder} holds a run with other settings. Choose another --out.{''.join(changes)}"
        )
    if config.steps < min(before.steps, saved["steps"]):
        raise UsageError(f"{folder} is at step {saved['steps']:,} already. Choose another --out.")


def try_lock(path: Path) -> filelock.BaseFileLock | None:
    """None if another holds it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        return None
    return lock


def turn_to_write(folder: Path) -> filelock.BaseFileLock:
    """For the files that every command working on a shared folder writes."""
    folder.mkdir(parents=True, exist_ok=True)
    return filelock.FileLock(folder / ".results.lock")


class RunFolder:
    """Open for writing, by one process at a time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (lock := try_lock(folder / ".lock")):
            raise UsageError(f"Another run is writing to {folder}.")
        self._lock = lock

    def begin(self, config: Config, saved: dict[str, Any] | None) -> None:
        """Drop whatever was logged after the checkpoint, since it is about to happen again."""
        settings = yaml.safe_dump(as_plain(config), sort_keys=False, allow_unicode=True)
        checkpoint.write_atomically(self.folder / "config.yaml", settings.encode())
        versions = {name: metadata.version(name) for name in LIBRARIES}
        versions |= {"python": platform.python_version(), "machine": platform.platform()}
        checkpoint.write_atomically(
            self.folder / "versions.json", json.dumps(versions, indent=2).encode()
        )
        for draft in self.folder.glob("checkpoints/.*.part"):  # of a save that was killed
            draft.unlink()
        with (self.folder / "metrics.jsonl").open("ab") as log:
            log.truncate(min(log.tell(), saved["log_bytes"] if saved else 0))
        self._events = EventFile(self.folder / "tensorboard", saved["steps"] + 1 if saved else 0)

    def log(self, steps: int, metrics: Metrics) -> None:
        with (self.folder / "metrics.jsonl").open("a") as log:
            log.write(json.dumps({"steps": steps, **metrics}) + "\n")
        self._events.add(steps, metrics)

    def save(self, content: dict[str, Any]) -> None:
        with (self.folder / "metrics.jsonl").open("ab") as log:
            os.fsync(log.fileno())  # so that no checkpoint counts on lines that a crash could lose
            log_bytes = log.tell()
        path = self.folder / f"checkpoints/step_{content['steps']:012d}.safetensors"
        checkpoint.save(path, content | {"log_bytes": log_bytes})
        self.save_agent(content["agent"])
        found = checkpoints(self.folder)
        ours = found.index(path)  # any that is newer was found damaged
        for old in found[:ours] + found[ours + KEPT_CHECKPOINTS :]:
            old.unlink()

    def save_agent(self, record: dict[str, Any]) -> None:
        checkpoint.save(self.folder / AGENT_FILE, {"agent": record})

    def close(self) -> None:
        self._lock.release()
