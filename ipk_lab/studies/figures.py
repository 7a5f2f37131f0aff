"""Learning curves, as figures."""

from collections.abc import Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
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
    "train/spl": "SPL while training",
    "train/success": "success while training",
    "train/return": "return while training",
    "train/collided": "share of steps with a collision",
    "ipk/trust": "trust in the prior",
    "ipk/gain": "Kalman gain: the prior's weight",
}


@rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False})
def draw_curves(curves: Curves, panels: Sequence[tuple[str, str]]) -> Figure:
    """A panel for each metric and clock. Bands are 95 % intervals over seeds."""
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
        axes.set(xlabel=CLOCKS[clock], ylabel=LABELS[metric])
        if clock == "steps" and (short := [end for end in ends if 0 < 4 * end < max(ends)]):
            axes.set_xlim(0, 1.1 * max(short))  # long arms are whole under the other clocks
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.25)
    figure.legend(
        handles.values(), handles.keys(), loc="outside upper center", ncols=5, frameon=False
    )
    return figure
