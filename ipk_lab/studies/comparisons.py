"""What a study is for: how each arm learnt, and how one arm differs from the others."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ipk.errors import require_positive
from ipk_lab.domain import Row
from ipk_lab.intervals import interval
from ipk_lab.studies.results import Arms, Run, curve

CONVERGED_WITHIN = 0.05  # of the final return's size


@dataclass(frozen=True)
class ReportConfig:
    """A study's `report` section.

    Args:
        score: What arms are compared by; by default SPL where there is one, and else the return.
        focus: The arm whose differences from the others are tabulated.
        baseline: The arm whose final score, plus `margin`, is the target to reach.
        margin: Added to the baseline's score, or without a baseline the target itself.
        early_steps: Collisions are counted over so many steps of training.
        figures: Lists of arms to draw together. By default all share each figure.
        shown: The scores in the page's tables; by default the task's first two.
    """

    score: str | None = None
    focus: str | None = None
    baseline: str | None = None
    margin: float | None = None
    early_steps: int = 40_000
    figures: list[list[str]] | None = None
    shown: list[str] | None = None

    def __post_init__(self) -> None:
        require_positive(self, "early_steps")

    @property
    def named_arms(self) -> list[str]:
        drawn = [arm for arms in self.figures or () for arm in arms]
        return [arm for arm in (self.focus, self.baseline, *drawn) if arm]


def steps_to_reach(points: list[Row], target: float) -> int | None:
    """The first evaluation at which the mean is at the target, and is so at the next as well."""
    for point, following in pairwise(points):
        if min(point["mean"], following["mean"]) >= target:
            return int(point["steps"])
    return None


def early_collisions(run: Run, steps: int) -> float | None:
    """A line of the log holds the share of steps with a collision since the line before."""
    lines = [line for line in run.log if "train/collided" in line]
    if not lines or lines[-1]["steps"] < steps:
        return None
    spans = np.diff([0, *(min(steps, line["steps"]) for line in lines)])
    return float(spans @ [line["train/collided"] for line in lines])


def paired_difference(ours: list[Run], theirs: list[Run], score: str) -> Row:
    """Seed by seed and episode by episode. An arm with fewer seeds repeats them, as priors do."""
    tables = [[run.by_episode(score) for run in runs if run.summary] for runs in (ours, theirs)]
    seeds = range(max(map(len, tables)))
    first, second = (np.stack([table[seed % len(table)] for seed in seeds]) for table in tables)
    low, high = interval(first - second)
    return {score: float((first - second).mean()), f"{score}_low": low, f"{score}_high": high}


class Comparison:
    def __init__(self, arms: Arms, scores: list[Row], config: ReportConfig) -> None:
        self.arms, self.config = arms, config
        self.finals = {row["arm"]: row for row in scores}
        self.score = config.score or ("spl" if all("spl" in row for row in scores) else "return")

    @property
    def target(self) -> float | None:
        if not self.config.baseline:
            return self.config.margin
        final = self.finals.get(self.config.baseline, {}).get(self.score)
        return None if final is None else final + (self.config.margin or 0.0)

    def learning(self) -> list[Row]:
        """A row for each arm that was trained."""
        rows = []
        for arm, runs in self.arms.items():
            if not (logs := [run.log for run in runs if run.log]):
                continue
            points, returns = curve(runs, f"eval/{self.score}"), curve(runs, "eval/return")
            row: Row = {"arm": arm, "steps": min(log[-1]["steps"] for log in logs)}
            row["minutes"] = float(np.mean([log[-1]["seconds"] for log in logs])) / 60
            if points:
                final = returns[-1]["mean"]
                if arm in self.finals:
                    final = float(np.mean([run.summary["return"] for run in runs if run.summary]))
                nearly = final - CONVERGED_WITHIN * abs(final)
                row["final_return"] = final
                row["steps_to_converge"] = steps_to_reach(returns, nearly)
                row[f"lowest_{self.score}"] = min(point["mean"] for point in points)
                if self.target is not None:
                    row["steps_to_target"] = steps_to_reach(points, self.target)
            counts = [early_collisions(run, self.config.early_steps) for run in runs]
            if counted := [count for count in counts if count is not None]:
                row["early_collisions"] = round(np.mean(counted))
            rows.append(row)
        return rows

    def by_seed(self) -> list[Row]:
        return [
            {"arm": arm, "seed": run.summary["seed"]}
            | {score: run.summary[score] for score in run.summary["intervals"]}
            for arm, runs in self.arms.items()
            for run in runs
            if run.summary
        ]

    def differences(self) -> list[Row]:
        """The focus minus each other arm that played the same episodes."""
        if (focus := self.config.focus or "") not in self.finals:
            return []
        points = curve(self.arms[focus], f"eval/{self.score}")
        rows, scores = [], [self.score, *(self.config.shown or ["success"])]
        for arm, final in self.finals.items():
            if arm == focus or self._episodes(arm) != self._episodes(focus):
                continue
            row: Row = {"arm": arm}
            for score in filter(final.__contains__, dict.fromkeys(scores)):
                row |= paired_difference(self.arms[focus], self.arms[arm], score)
            rows.append(row | {"steps_to_match": steps_to_reach(points, final[self.score])})
        return rows

    def _episodes(self, arm: str) -> list[str]:
        return next(run for run in self.arms[arm] if run.summary).episode_names()
