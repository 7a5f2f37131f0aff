"""Learning curves, and single episodes, as figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.ticker import EngFormatter

from ipk_lab.domain import Row

Curves = dict[str, dict[str, list[Row]]]  # points, by arm and then by metric
CLOCKS = {
    "steps": "further steps",
    "total_steps": "total steps, the prior's included",
    "seconds": "seconds of training",
}
LABELS = {
    "eval/spl": "SPL",
    "eval/success": "success",
    "eval/return": "return",
    "eval/collision": "share of episodes with a collision",
    "train/spl": "SPL while training",
    "train/success": "success while training",
    "train/return": "return while training",
    "train/collided": "share of steps with a collision",
    "ipk/trust": "trust in the prior",
    "ipk/gain": "Kalman gain: the prior's weight",
}
MOST_EPISODES = 4
_STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}


@rc_context(_STYLE)
def draw_curves(
    curves: Curves, panels: Sequence[tuple[str, str]], levels: dict[str, Row] | None = None
) -> Figure:
    """A panel for each metric and clock. Bands are 95 % intervals over seeds.

    `levels` are the final scores of arms that were not trained, which are drawn as lines.
    """
    figure = Figure((max(6.0, 4.2 * len(panels)), 3.9), layout="constrained")
    handles: dict[str, Any] = {}
    for axes, (metric, clock) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
    ):
        ends = []
        for index, (arm, of_arm) in enumerate(curves.items()):
            if points := of_arm[metric]:
                x, mean, low, high = (
                    [point[name] for point in points] for name in (clock, "mean", "low", "high")
                )
                ends.append(x[-1])
                style = {"color": f"C{index % 10}", "linestyle": ("-", "--", ":")[index // 10 % 3]}
                (handles[arm],) = axes.plot(x, mean, marker="." * (len(x) < 20), **style)
                axes.fill_between(x, low, high, color=style["color"], alpha=0.18, linewidth=0)
        for index, (arm, final) in enumerate((levels or {}).items()):
            if (level := final.get(metric.removeprefix("eval/"))) is not None:
                dashes = ("--", ":", "-.")[index % 3]
                handles[arm] = axes.axhline(level, color="0.3", linestyle=dashes, linewidth=1)
        axes.set(xlabel=CLOCKS[clock], ylabel=LABELS[metric])
        if clock == "steps" and (short := [end for end in ends if 0 < 3 * end < max(ends)]):
            axes.set_xlim(0, 1.1 * max(short))  # long arms are whole under the other clocks
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.25)
    figure.legend(
        handles.values(), handles.keys(), loc="outside upper center", ncols=5, frameon=False
    )
    return figure


@rc_context(_STYLE)
def draw_gaussians(rows: list[Row]) -> Figure:
    """The prior's, the learner's and the fused Gaussian along an episode, squashed to actions."""
    actions, sources = (
        list(dict.fromkeys(row[name] for row in rows)) for name in ("action", "source")
    )
    figure = Figure((12.6, 0.8 + 2 * len(actions)), layout="constrained")
    panels = figure.subplots(len(actions), 1, sharex=True, squeeze=False)[:, 0]
    for axes, action in zip(panels, actions, strict=True):
        for source, colour in zip(sources, ("C1", "C2", "C0"), strict=True):
            chosen = [row for row in rows if (row["action"], row["source"]) == (action, source)]
            steps, mean, std = np.array([(r["step"], r["mean"], r["std"]) for r in chosen], float).T
            axes.plot(steps, np.tanh(mean), color=colour, label=source, linewidth=1.2)
            band = np.tanh(mean - std), np.tanh(mean + std)
            axes.fill_between(steps, *band, color=colour, alpha=0.15, linewidth=0)
        axes.set(ylabel=action, ylim=(-1.05, 1.05))
    panels[-1].set_xlabel("step of the episode; bands are one standard deviation")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False
    )
    return figure


@rc_context(_STYLE)
def draw_paths(pictures: dict[str, dict[str, Path]]) -> Figure:
    """A row for each episode and a column for each arm. `pictures` is by arm, then by episode."""
    episodes = sorted({name for of_arm in pictures.values() for name in of_arm})[:MOST_EPISODES]
    figure = Figure((3.0 * len(pictures), 3.1 * len(episodes)), layout="constrained")
    grid = figure.subplots(len(episodes), len(pictures), squeeze=False)
    for episode, row in zip(episodes, grid, strict=True):
        for (arm, of_arm), axes in zip(pictures.items(), row, strict=True):
            axes.set_axis_off()
            if episode in of_arm:
                axes.imshow(imread(of_arm[episode]))
                axes.set_title(f"{arm}: {episode}", fontsize=9)
    return figure
