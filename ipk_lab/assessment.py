"""A whole evaluation, from an agent's record to its result files."""

import hashlib
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from habitat_ext.agent.senses import scales_down
from habitat_ext.agent.stopping import WithStopRule
from habitat_ext.task import Task
from ipk.adapter import AdaptedAgent
from ipk.errors import UsageError
from ipk_lab.agents import build_agent, stopping
from ipk_lab.config import POINTNAV, TRACKING, WORLD, Config, EvalConfig
from ipk_lab.display import progress_bar
from ipk_lab.domain import Row, Trials, domain_of
from ipk_lab.machine import choose_device, use_threads
from ipk_lab.options import as_plain, flatten, parse
from ipk_lab.parts import play_in_parts
from ipk_lab.protocols import with_protocol, without_shortcuts
from ipk_lab.records import (
    Record,
    find_agent,
    has_styles,
    names_function,
    steps_behind,
    stored_config,
)
from ipk_lab.run_folder import turn_to_write
from ipk_lab.scoring import play, summarise, write_results
from ipk_lab.styles import STYLES_FILE, draw_styles

UNTRAINED_RESOLUTION = 64


def settings_for(
    record: Record, values: dict[str, Any], flags: list[str] | None = None, usage: str = ""
) -> EvalConfig:
    """Whatever is not given is as the agent was trained, but for a challenge's shortcuts."""
    defaults = EvalConfig(task=Task(UNTRAINED_RESOLUTION))
    if trained := stored_config(record) if "config" in record else None:
        defaults = EvalConfig(**{name: getattr(trained, name) for name in WORLD})
    known = dict(flatten(as_plain(defaults))) | without_shortcuts(defaults.protocol)
    settings = parse(EvalConfig, known | with_protocol(values), flags, usage)
    if settings.env != POINTNAV:
        return replace(settings, task=Task()) if settings.task == defaults.task else settings
    if trained:
        size = (
            trained.seen_task.resolution if scales_down(settings.task, trained.seen_task) else None
        )
        return replace(settings, senses=replace(settings.senses, resolution=size))
    return settings


def with_prior(record: Record, function: str | None) -> Record:
    """A file cannot hold a prior that is code, so it has to be named again."""
    stored = (record.get("prior") or {}).get("name")
    if function and not (names_function(stored) and names_function(function)):
        raise UsageError("--prior names again the function that was the prior in training.")
    return record | {"prior": find_agent(function)} if function else record


def assess(record: Record, settings: EvalConfig, out: Path) -> Row | None:
    """The summary, or None while other commands are playing the last parts."""
    device = choose_device(settings.device)
    use_threads(settings.threads)
    record = with_prior(record, settings.prior)
    if settings.style and not has_styles(record):
        raise UsageError(f"{record['name']} has no styles; only M-DSAC does.")
    shared = (
        *WORLD,
        "episodes",
        "scenes",
        "only_scenes",
        "backend",
        "redwood_table",
        "device",
        "style",
    )
    config = Config(learner="sac", **{name: getattr(settings, name) for name in shared})
    domain = domain_of(config)
    count = min(settings.num_envs, settings.count or settings.num_envs)
    with closing(domain.make_env(count, for_evaluation=True)) as env:
        agent = stopping(build_agent(record, config, env, device), settings.stop)
        by_rule = config.env == POINTNAV and isinstance(agent, WithStopRule | AdaptedAgent)
        trials = domain.trials(env, settings.count, settings.seed)
        out.mkdir(parents=True, exist_ok=True)
        for earlier in out.glob("videos/*.mp4") if (out / "summary.json").exists() else ():
            for suffix in ".mp4", ".png", ".csv":  # of the evaluation that this one replaces
                earlier.with_suffix(suffix).unlink(missing_ok=True)
        (out / STYLES_FILE).unlink(missing_ok=True)
        with progress_bar("evaluating", len(trials.seeds)) as show:

            def play_some(some: Trials) -> list[Row]:
                videos = settings.video, out / "videos"
                return play(agent, domain, env, some, *videos, lambda: show(advance=1))

            rows: list[Row] | None
            if settings.parts == 1:
                rows = play_some(trials)
            else:
                folder = out / "parts" / _fingerprint(record, settings, trials)
                rows = play_in_parts(play_some, trials, settings.parts, folder)
    if rows is None:
        return None
    if settings.video and settings.env == TRACKING and has_styles(record):
        draw_styles(
            domain,
            trials.seeds[0],
            lambda style, env: build_agent(record, replace(config, style=style), env, device),
            out,
        )
    summary = summarise(domain, trials, rows) | {
        "agent": record["name"],
        "prior": (record.get("prior") or {}).get("name"),
        "training_steps": steps_behind(record),
        "seed": settings.seed,
        **({"style": settings.style} if has_styles(record) else {}),
        "stop": "rule" if by_rule else "own",
    }
    with turn_to_write(out):
        write_results(out, rows, summary)
    return summary


def _fingerprint(record: Record, settings: EvalConfig, trials: Trials) -> str:
    """Parts that were played by another agent, or with other inputs, must not be counted."""
    weights = [weight.numpy().tobytes() for weight in record.get("weights", {}).values()]
    functions = filter(names_function, (record["name"], settings.prior or ""))
    turn, paths = settings.left_turn, settings.tracking.paths
    names = *(name.rpartition(":")[0] for name in functions), turn.net, turn.routes, *paths
    files = [Path(name).read_bytes() for name in names if name and Path(name).is_file()]
    facts = repr((record["name"], replace(settings, device="", threads=0), trials.episodes))
    return hashlib.sha256(b"".join([facts.encode(), *weights, *files])).hexdigest()[:16]
