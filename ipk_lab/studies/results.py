"""Read a study's or a run's folder back, and turn it into tables with intervals."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from habitat_ext.json_file import read_json
from ipk.agent import Array, Metrics
from ipk.checkpoint import write_atomically
from ipk.errors import UsageError
from ipk_lab.domain import Row
from ipk_lab.intervals import interval
from ipk_lab.run_folder import read_metrics
from ipk_lab.scoring import episode_name, read_table

INDEX_FILE = "study.json"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """One seed of an arm. It may lack a log, if it was not trained, or a final evaluation."""

    folder: Path
    log: list[Metrics]
    summary: Row | None

    @classmethod
    def read(cls, folder: Path) -> Run:
        log = read_metrics(folder) if (folder / "metrics.jsonl").is_file() else []
        file = folder / "eval/summary.json"
        summary = read_json(file) if file.is_file() else None
        if summary and log and summary["training_steps"] < log[-1]["total_steps"]:
            logger.warning("Leaving out %s: the run has trained on since.", file)
            summary = None
        return cls(folder, log, summary)

    @cached_property
    def episodes(self) -> list[Row]:
        return read_table(self.folder / "eval/episodes.csv")

    def by_episode(self, score: str) -> Array:
        return np.array([float(row[score]) for row in self.episodes])

    def episode_names(self) -> list[str]:
        return [episode_name(row) for row in self.episodes]


Arms = dict[str, list[Run]]


def write_index(out: Path, folders: list[Path], report: Row) -> None:
    index: dict[str, list[str]] = {}
    for folder in folders:
        index.setdefault(folder.parent.name, []).append(folder.name)
    content = {"arms": index, "report": report}
    write_atomically(out / INDEX_FILE, json.dumps(content, indent=2).encode())


def read_arms(folder: Path) -> tuple[Arms, Row]:
    """And the study's `report` section."""
    if (folder / "metrics.jsonl").is_file():
        return {folder.resolve().name: [Run.read(folder)]}, {}
    if not (folder / INDEX_FILE).is_file():
        raise UsageError(f"{folder} is neither a run nor a study.")
    index = read_json(folder / INDEX_FILE)
    arms = {
        arm: [Run.read(folder / arm / seed) for seed in seeds]
        for arm, seeds in index["arms"].items()
    }
    return arms, index["report"]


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
        if "false_stops" in summaries[0]:
            row["false_stops"] = float(np.mean([each["false_stops"] for each in summaries]))
        rows.append(row)
    return rows


def curve(runs: Sequence[Run], metric: str) -> list[Row]:
    """The mean over seeds, as far as all have come, at the steps of the one logged least often."""
    logs = [lines for run in runs if (lines := [line for line in run.log if metric in line])]
    end = min((lines[-1]["steps"] for lines in logs), default=0)
    reached = ([line["steps"] for line in lines if line["steps"] <= end] for lines in logs)
    steps = min(filter(None, reached), key=len, default=[])

    def at_steps(name: str) -> Array:
        columns = (np.array([(line["steps"], line[name]) for line in lines]).T for lines in logs)
        return np.array([np.interp(steps, *pair) for pair in columns]).T

    return [
        {"steps": step, "total_steps": total.mean(), "seconds": seconds.mean()}
        | dict(zip(("mean", "low", "high"), (values.mean(), *interval(values)), strict=True))
        for step, total, seconds, values in zip(
            steps, *map(at_steps, ("total_steps", "seconds", metric)), strict=True
        )
    ]
