"""Read a study's YAML file into jobs, one for each arm and seed."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from ipk.errors import UsageError
from ipk_lab.config import Config, EvalConfig
from ipk_lab.options import as_plain, flatten, parse, suggestion
from ipk_lab.presets import locate, read_yaml, with_base
from ipk_lab.protocols import with_protocol
from ipk_lab.records import refuse_stored_code
from ipk_lab.studies.comparisons import ReportConfig

SECTIONS = ["seeds", "training", "evaluation", "arms", "report"]
_ARM_NAME = re.compile(r"\w([\w +-]{0,58}\w)?")


@dataclass(frozen=True)
class Job:
    """Train, if there is a config, and then evaluate."""

    arm: str
    seed: int
    folder: Path
    config: Config | None
    agent: str
    evaluation: dict[str, Any]
    needs: Job | None

    @property
    def name(self) -> str:
        return f"{self.arm}, seed {self.seed}"


@dataclass(frozen=True)
class Overrides:
    """What the command line changes in every arm."""

    seeds: list[int] | None = None
    flags: dict[str, list[str]] = field(default_factory=dict)  # for training and for evaluation


class Study(NamedTuple):
    jobs: list[Job]
    report: ReportConfig


def read_study(name: str, out: Path, overrides: Overrides) -> Study:
    """An arm's `prior` or `agent` may name an earlier arm, whose seeds it then takes in turn."""
    path = locate(name, "study")
    study = read_yaml(path)
    for section in map(str, study):
        if section not in SECTIONS:
            hint = suggestion(section, SECTIONS) or f" It may have {', '.join(SECTIONS)}."
            raise UsageError(f"{path} has an unknown section {section}.{hint}")
    jobs: dict[str, list[Job]] = {}
    for key, settings in _mapping(study.get("arms"), f"In {path}, arms").items():
        arm = str(key)
        try:
            if not _ARM_NAME.fullmatch(arm) or arm.lower() in map(str.lower, jobs):
                raise UsageError("Its name must be new, and of letters, digits, spaces, + and -.")
            jobs[arm] = _jobs_of(arm, _mapping(settings, "It"), study, path, out, overrides, jobs)
        except ValueError as error:
            raise UsageError(f"In {path}, the arm {arm} is wrong. {error}") from None
    report = parse(ReportConfig, _mapping(study["report"], "report") if "report" in study else {})
    for arm in report.named_arms:
        if arm not in jobs:
            raise UsageError(f"In {path}, report names no arm {arm}.{suggestion(arm, list(jobs))}")
    return Study([job for of_arm in jobs.values() for job in of_arm], report)


def _jobs_of(
    arm: str,
    settings: dict[str, Any],
    study: dict[str, Any],
    path: Path,
    out: Path,
    overrides: Overrides,
    earlier: dict[str, list[Job]],
) -> list[Job]:
    settings = dict(flatten(settings))
    seeds = _seeds(settings.pop("seeds", None) or overrides.seeds or study.get("seeds", [0]))
    own = [name for name in settings if name.startswith("evaluation.")]
    evaluation = _section(study, "evaluation")
    evaluation |= {name.removeprefix("evaluation."): settings.pop(name) for name in own}
    evaluation |= _as_given(EvalConfig, evaluation, overrides.flags.get("evaluation", []))
    agent = settings.pop("agent", None)
    if bool(agent) == bool(settings):
        raise UsageError("It needs either `agent`, to evaluate one, or `extends`, to train one.")

    values: dict[str, Any] = {}
    flags = overrides.flags.get("training", [])
    if settings:
        values = with_base(_section(study, "training") | settings, path)
        values |= _as_given(Config, values, flags)
    if "seed" in values:
        raise UsageError("A study sets each run's seed: give `seeds`.")
    source = str(agent or values.get("prior"))
    for name in source, evaluation.get("prior"):
        refuse_stored_code(name, [*flags, *overrides.flags.get("evaluation", [])])

    jobs, shared = [], parse(Config, values) if settings else None
    for index, seed in enumerate(seeds):
        folder = out / arm / f"seed_{seed}"
        needs = earlier[source][index % len(earlier[source])] if source in earlier else None
        config = shared and replace(shared, seed=seed, prior=needs.agent if needs else shared.prior)
        evaluated = str(folder) if config else needs.agent if needs else source
        jobs.append(Job(arm, seed, folder, config, evaluated, {"seed": seed} | evaluation, needs))
    return jobs


def _as_given(kind: type, values: dict[str, Any], flags: list[str]) -> dict[str, Any]:
    """Check the values, and return those that the flags set."""
    parsed = dict(flatten(as_plain(parse(kind, values, flags))))
    names = [flag[2:].split("=")[0].replace("-", "_") for flag in flags if flag[:2] == "--"]
    return with_protocol({name: parsed[name] for name in names})


def _section(values: dict[str, Any], name: str) -> dict[str, Any]:
    return dict(flatten(_mapping(values[name], name))) if values.get(name) else {}


def _mapping(value: Any, subject: str) -> dict[str, Any]:
    if not value or not isinstance(value, dict):
        raise UsageError(f"{subject} must hold lines of 'name: value'.")
    return value


def _seeds(value: Any) -> list[int]:
    is_list = isinstance(value, list) and all(type(seed) is int for seed in value)
    if not is_list or not value or len(set(value)) < len(value):
        raise UsageError(f"seeds must list different whole numbers, like [0, 1, 2], not {value}.")
    return value
