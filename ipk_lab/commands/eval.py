"""`ipk eval`."""

from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from rich.table import Table

from habitat_ext.agent.primitives import PrimitiveAgent
from habitat_ext.agent.stopping import WithStopRule
from habitat_ext.simulator import Backend
from habitat_ext.task import Task
from ipk.errors import UsageError, require_positive
from ipk_lab.agents import Record, build_agent, find_agent, steps_behind, stored_config
from ipk_lab.commands.arguments import split_arguments
from ipk_lab.config import POINTNAV, Config
from ipk_lab.display import console, progress_bar
from ipk_lab.domain import Row, domain_of
from ipk_lab.machine import choose_device, use_threads
from ipk_lab.options import as_plain, parse
from ipk_lab.scoring import play, summarise, write_results

USAGE = """ipk eval AGENT --out DIR [--OPTION VALUE ...]

AGENT is a run folder, a checkpoint, pretrained, rule, oracle, or FILE.py:FUNCTION"""
UNTRAINED_RESOLUTION = 64


@dataclass(frozen=True)
class EvalConfig:
    """The evaluation. The task's defaults are the settings that the agent was trained with.

    Args:
        episodes: An episode file, or generated houses as houses:SPLIT[:COUNT].
        scenes: The folder of the episodes' scenes.
        only_scenes: Evaluate in these scenes alone.
        count: Play only so many episodes, shared among the scenes.
        video: Film so many episodes.
        seed: With each episode's name, decides the agent's random choices.
        stop: Whether a DD-PPO agent stops by itself, or by the rule that IPK uses.
        prior: For an agent whose prior is a function, that FILE.py:FUNCTION.
        env: A gymnasium id.
        backend: The simulator.
        num_envs: Episodes played at once.
        device: cpu, cuda or cuda:N.
        threads: 0 uses every core.
    """

    episodes: str = "houses:val"
    scenes: str = "data/scene_datasets"
    only_scenes: list[str] | None = None
    count: int | None = None
    video: int = 0
    seed: int = 0
    stop: Literal["own", "rule"] = "own"
    prior: str | None = None
    env: str = POINTNAV
    backend: Backend = "builtin"
    num_envs: int = 32
    device: str = "cpu"
    threads: int = 0
    task: Task = field(default_factory=Task)

    def __post_init__(self) -> None:
        require_positive(self, "num_envs", *["count"] * (self.count is not None))
        if min(self.video, self.threads) < 0:
            raise UsageError("The number of videos or threads cannot be negative.")


def run(arguments: list[str]) -> None:
    name, out, flags = split_arguments(arguments, USAGE)
    record = find_agent(name or "rule")
    summary = score(record, parse(EvalConfig, as_plain(defaults_for(record)), flags, USAGE), out)
    scores = list(summary["intervals"])
    table = Table("", "episodes", *scores, box=None)
    for label, group in {"all": summary, **summary["groups"]}.items():
        cells = [
            "{:.3f} ({:.2f} to {:.2f})".format(group[name], *group["intervals"][name])
            for name in scores
        ]
        table.add_row(label, str(group["episodes"]), *cells)
    console.print(table)
    skipped = f" Skipped as unreachable: {len(summary['skipped'])}." if summary["skipped"] else ""
    console.print(f"95 % intervals in brackets.{skipped} Results are in {out}.")


def defaults_for(record: Record) -> EvalConfig:
    if "config" not in record:
        return EvalConfig(task=Task(UNTRAINED_RESOLUTION))
    trained = stored_config(record)
    return EvalConfig(env=trained.env, task=trained.task)


def score(record: Record, settings: EvalConfig, out: Path) -> Row:
    device = choose_device(settings.device)
    use_threads(settings.threads)
    if settings.prior:
        if "weights" in (record.get("prior") or {"weights": None}):
            raise UsageError(
                "--prior is only for an agent that was trained with a function as its prior."
            )
        record = record | {"prior": find_agent(settings.prior)}
    shared = "env", "episodes", "scenes", "only_scenes", "backend", "task"
    config = replace(Config(learner="sac"), **{name: getattr(settings, name) for name in shared})
    domain = domain_of(config)
    with closing(
        domain.make_env(
            min(settings.num_envs, settings.count or settings.num_envs), for_evaluation=True
        )
    ) as env:
        agent = build_agent(record, config, env, device)
        if settings.stop == "rule" and isinstance(agent, PrimitiveAgent):
            agent = WithStopRule(agent)
        trials = domain.trials(env, settings.count, settings.seed)
        out.mkdir(parents=True, exist_ok=True)
        with progress_bar("evaluating", len(trials.seeds)) as show:
            rows = play(
                agent, domain, env, trials, settings.video, out / "videos", lambda: show(advance=1)
            )
    about = {
        "agent": record["name"],
        "training_steps": steps_behind(record),
        "seed": settings.seed,
        "stop": settings.stop,
    }
    summary = summarise(domain, trials, rows) | about
    write_results(out, rows, summary)
    return summary
