"""Read a study's or a run's folder back, and turn it into tables with intervals."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ipk.agent import Array, Metrics
from ipk.checkpoint import write_atomically
from ipk.errors import UsageError
from ipk_lab.domain import Row
from ipk_lab.intervals import interval
from ipk_lab.run_folder import read_metrics

INDEX_FILE = "study.json"


@dataclass(frozen=True)
class Run:
    """One seed of an arm. It may lack a log, if it was not trained, or a final evaluation."""

    folder: Path
    log: list[Metrics]
    summary: Row | None

    @classmethod
    def read(cls, folder: Path) -> "Run":
        summary = folder / "eval/summary.json"
        log = read_metrics(folder) if (folder / "metrics.jsonl").is_file() else []
        return cls(folder, log, json.loads(summary.read_bytes()) if summary.is_file() else None)

    def by_episode(self, score: str) -> Array:
        with (self.folder / "eval/episodes.csv").open(newline="", encoding="utf-8") as file:
            return np.array([float(row[score]) for row in csv.DictReader(file)])


Arms = dict[str, list[Run]]


def write_index(out: Path, folders: dict[str, list[Path]]) -> None:
    index = {arm: [folder.name for folder in of_arm] for arm, of_arm in folders.items()}
    write_atomically(out / INDEX_FILE, json.dumps({"arms": index}, indent=2).encode())


def read_arms(folder: Path) -> Arms:
    if (folder / "metrics.jsonl").is_file():
        return {folder.resolve().name: [Run.read(folder)]}
    if not (folder / INDEX_FILE).is_file():
        raise UsageError(f"{folder} is neither a run nor a study.")
    index = json.loads((folder / INDEX_FILE).read_bytes())["arms"]
    return {arm: [Run.read(folder / arm / seed) for seed in seeds] for arm, seeds in index.items()}


def final_scores(arms: Arms) -> list[Row]:
    """A row for each arm that has been evaluated. Intervals resample both seeds and episodes."""
    rows = []
    for arm, runs in arms.items():
        if not (summaries := [run.summary for run in runs if run.summary]):
            continue
        if len({json.dumps([each["protocol"], each["episodes"]]) for each in summaries}) > 1:
            raise UsageError(f"The seeds of {arm} were evaluated under different protocols.")
        row = {"arm": arm, "seeds": len(summaries), "episodes": summaries[0]["episodes"]}
        row["total_steps"] = round(np.mean([each["training_steps"] for each in summaries]))
        for score in summaries[0]["intervals"]:
            values = np.stack([run.by_episode(score) for run in runs if run.summary])
            low, high = interval(values)
            row |= {score: float(values.mean()), f"{score}_low": low, f"{score}_high": high}
        rows.append(row)
    return rows


def curve(runs: Sequence[Run], metric: str) -> list[Row]:
    """The mean over seeds at each of the log's lines that all of them have reached."""
    logs = [[line for line in run.log if metric in line] for run in runs]
    points: list[dict[str, Any]] = []
    for lines in zip(*filter(None, logs), strict=False):
        values = np.array([line[metric] for line in lines])
        clocks = "steps", "total_steps", "seconds"
        low, high = interval(values)
        points.append(
            {clock: float(np.mean([line[clock] for line in lines])) for clock in clocks}
            | {"mean": float(values.mean()), "low": low, "high": high}
        )
    return points
