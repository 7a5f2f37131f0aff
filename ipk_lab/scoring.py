"""Evaluate an agent, and write what came of it."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ipk.adapter import AdaptedAgent
from ipk.agent import Agent, take
from ipk.checkpoint import write_atomically
from ipk.evaluation import evaluate
from ipk.interaction import Interaction
from ipk.policies import FusedPolicy
from ipk.randomness import Streams
from ipk_lab.domain import Domain, Env, Row, Trials
from ipk_lab.intervals import interval
from ipk_lab.video import write_picture, write_video


def play(
    agent: Agent,
    domain: Domain,
    env: Env,
    trials: Trials,
    videos: int = 0,
    video_folder: Path = Path(),
    on_episode: Callable[[], None] = lambda: None,
) -> list[Row]:
    """One row for each trial. Videos show trials that are spread evenly over the list."""
    interaction = Interaction(env, 0, domain.scores, domain.rates)
    filmed = np.linspace(
        0, len(trials.seeds), min(videos, len(trials.seeds)), endpoint=False
    ).astype(int)
    snapshots: dict[int, list[Any]] = {trial: [] for trial in filmed.tolist()}

    gaussians: dict[int, list[Row]] = {trial: [] for trial in snapshots}

    def watch(playing: list[int]) -> None:
        for row, trial in enumerate(playing):
            if trial in snapshots:
                step = len(snapshots[trial])
                gaussians[trial] += [
                    {"step": step} | each for each in _gaussians(agent, interaction, row)
                ]
                snapshots[trial].append(domain.snapshot(interaction, row))

    rows = [dict(labels) for labels in trials.labels]
    for trial, result in evaluate(agent, interaction, trials.seeds, trials.reset_options, watch):
        if trial in snapshots:
            path, seen = video_folder / episode_name(rows[trial]), snapshots.pop(trial)
            write_video(path.with_suffix(".mp4"), domain.film(seen, result))
            write_picture(path.with_suffix(".png"), domain.path_picture(seen))
            if gaussians[trial]:
                write_table(path.with_suffix(".csv"), gaussians[trial])
        rows[trial] |= result
        on_episode()
    return rows


def episode_name(row: Row) -> str:
    """Fit for a file's name."""
    labels = (str(row[label]) for label in ("scene", "episode_id", "episode") if label in row)
    return re.sub(r"[^\w-]", "_", "-".join(labels))


@torch.no_grad()
def _gaussians(agent: Agent, run: Interaction, row: int) -> list[Row]:
    """What the prior, the learner and their fusion make of a step, for each action dimension."""
    if not isinstance(agent, AdaptedAgent) or not isinstance(agent.network, FusedPolicy):
        return []
    seen = (
        take(run.observation, [row])
        if isinstance(run.observation, dict)
        else run.observation[[row]]
    )
    vectors, _ = agent.adapter.perceive(
        seen, take(run.state, [row]), Streams(run.random.counters[[row]])
    )
    opinions = agent.network.opinions(torch.as_tensor(vectors, device=agent.network.device))
    return [
        {"action": name, "source": source, "mean": mean.item(), "std": variance.sqrt().item()}
        for source, gaussian in opinions.items()
        for name, mean, variance in zip(
            agent.adapter.problem.names, gaussian.mean[0], gaussian.var[0], strict=True
        )
    ]


def means(rows: list[Row], names: Sequence[str]) -> Row:
    return {name: float(np.mean([row[name] for row in rows])) for name in names}


def summarise(domain: Domain, trials: Trials, rows: list[Row]) -> Row:
    def scores(group: list[Row]) -> Row:
        intervals = {name: interval([row[name] for row in group]) for name in domain.headline}
        return {
            "episodes": len(group),
            **means(group, [*domain.headline, "return", "steps"]),
            "intervals": intervals,
        }

    facts, groups = domain.describe(rows)
    apart = {name: scores(group) for name, group in groups.items() if 0 < len(group) < len(rows)}
    return scores(rows) | {"groups": apart, "skipped": trials.skipped} | facts


def write_results(folder: Path, rows: list[Row], summary: Row) -> None:
    write_table(folder / "episodes.csv", rows)
    write_atomically(folder / "summary.json", json.dumps(summary, indent=2).encode())


def read_table(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_table(path: Path, rows: list[Row]) -> None:
    table = io.StringIO()
    writer = csv.DictWriter(
        table, {name: None for row in rows for name in row}, lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    write_atomically(path, table.getvalue().encode())


def _cell(value: Any) -> Any:
    if value is None:
        return ""
    if isinstance(value, str):  # a spreadsheet would run a name that looks like a formula
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return f"{value:.0f}" if value % 1 == 0 else f"{value:.6g}"
