"""One tracking scene, played in each of M-DSAC's three named styles."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from driving.tracking.film import overlay
from ipk.agent import Agent
from ipk.evaluation import evaluate
from ipk.interaction import Interaction
from ipk.mdsac import MOST_STYLE
from ipk_lab.domain import Domain, Env
from ipk_lab.video import write_picture

STYLES = {"conservative": -MOST_STYLE, "neutral": 0.0, "aggressive": MOST_STYLE}
STYLES_FILE = "styles.png"


def draw_styles(
    domain: Domain, seed: int, in_style: Callable[[float, Env], Agent], out: Path
) -> None:
    with closing(domain.make_env(1, for_evaluation=True)) as env:
        drives = {
            name: _drive(domain, env, in_style(style, env), seed) for name, style in STYLES.items()
        }
    write_picture(out / STYLES_FILE, overlay(drives))


def _drive(domain: Domain, env: Env, agent: Agent, seed: int) -> list[Any]:
    run, snapshots = Interaction(env, 0), []
    list(evaluate(agent, run, [seed], watch=lambda _: snapshots.append(domain.snapshot(run, 0))))
    return snapshots
