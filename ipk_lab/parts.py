"""One evaluation in parts, which commands on any machine that shares its folder can claim."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ipk.agent import Array
from ipk.checkpoint import write_atomically
from ipk_lab.domain import Row, Trials
from ipk_lab.run_folder import try_lock


def play_in_parts(
    play: Callable[[Trials], list[Row]], trials: Trials, count: int, folder: Path
) -> list[Row] | None:
    """Every trial's row, or None while other commands are playing the parts that are left."""
    shares = np.array_split(range(len(trials.seeds)), min(count, len(trials.seeds)))
    files = [folder / f"{part + 1}_of_{count}.json" for part in range(len(shares))]

    def play_part(file: Path, share: Array) -> bool:
        if file.exists() or not (lock := try_lock(file.with_suffix(".lock"))):
            return False
        try:
            if not file.exists():
                write_atomically(file, json.dumps(play(_some(trials, share))).encode())
        finally:
            lock.release()
        return True

    # From the first again, whose holder may have died.
    while any(map(play_part, files, shares, strict=True)):
        pass
    if not all(map(Path.exists, files)):
        return None
    return [row for file in files for row in json.loads(file.read_bytes())]


def _some(trials: Trials, numbers: Array) -> Trials:
    span = slice(numbers[0], numbers[-1] + 1)
    return replace(
        trials, labels=trials.labels[span], seeds=trials.seeds[span], episodes=trials.episodes[span]
    )
