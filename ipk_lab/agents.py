"""From an agent's name or file to something that acts.

A record describes an agent in full: its config, its weights, and the record of its prior. So an
agent's file needs no other file, and stays valid when its prior's run is moved or trained on.
"""

import runpy
import sys
from pathlib import Path
from typing import Any

import torch
from torch import nn

from baselines.ddppo.foreign import import_checkpoint
from baselines.ddppo.policy import ActorCritic, PolicyAgent
from baselines.ddppo.torch_file import is_torch_file
from habitat_ext.agent.primitives import PrimitiveAgent
from habitat_ext.agent.stopping import WithStopRule
from habitat_ext.task import Task
from ipk import checkpoint
from ipk.adapter import AdaptedAgent, Adapter
from ipk.agent import Agent
from ipk.ddqn import FusedQPolicy, QPolicy
from ipk.errors import UsageError
from ipk.mdsac import WithStyle
from ipk.policies import COMBINATIONS, GaussianPolicy, Policy
from ipk.prior import AgentPrior, ControllerAgent, Prior, Reversed, WithPrior
from ipk.problem import Problem
from ipk.tabular import TablePolicy
from ipk_lab.config import POINTNAV, Config, Stop
from ipk_lab.domain import Env, domain_of
from ipk_lab.options import as_plain, flatten, parse, suggestion
from ipk_lab.presets import shipped_agents

Record = dict[str, Any]
AGENT_FILE = "agent.safetensors"
NAMED = ("rule", "mpc", "oracle")
_DESIGN = (
    "learner",
    "env",
    "prior",
    "protocol",
    "task.",
    "senses.",
    "left_turn.",
    "tracking.",
    "controllers.",
)
_OFF_POLICY_DESIGN = (
    "navigator.",
    "sac.hidden",
    "ddqn.hidden",
    "ddqn.pool_rows",
    "ipk.floor",
    "ipk.combination",
    "ipk.reverse",
)
_SENSOR_SETTINGS = "image_size", "hfov", "camera_height", "camera_tilt", "min_depth", "max_depth"


def names_function(name: str | None) -> bool:
    return ".py:" in (name or "")


def refuse_stored_code(name: str | None, flags: list[str]) -> None:
    """Finding a function runs its file, so its name may come only from the command line."""
    if names_function(name) and not any(flag.endswith(str(name)) for flag in flags):
        raise UsageError(f"A YAML file cannot run code: name {name} on the command line instead.")


def find_agent(name: str, protocol: str | None = None) -> Record:
    """A shipped agent's name stands for the one that was trained for the protocol, if any was."""
    if name in NAMED:
        return {"name": name}
    if names_function(name):
        file, _, function = name.rpartition(":")
        sys.path.append(str(Path(file).resolve().parent))  # for the modules beside it
        controller = runpy.run_path(file).get(function)
        if not callable(controller):
            raise UsageError(f"{file} defines no function {function}.")
        return {"name": name, "controller": controller}
    shipped = shipped_agents()
    path = shipped.get(f"{name}_{protocol}") or shipped.get(name, Path(name))
    if path.is_dir():
        path /= AGENT_FILE
        if not path.is_file():
            raise UsageError(
                f"{name} is not a run that has saved an agent: it has no {AGENT_FILE}."
            )
    if not path.is_file():
        known = [*shipped, *NAMED]
        hint = (
            suggestion(name, known)
            or f" Give a run folder, a checkpoint, or one of {', '.join(known)}."
        )
        raise UsageError(f"There is no agent {name}.{hint}")
    if path.suffix == ".py":
        raise UsageError(f"Name the controller in it too, as {name}:FUNCTION.")
    if is_torch_file(path):
        task, network, weights, steps = import_checkpoint(path)
        config = as_plain(Config(task=task, network=network))
        return {"name": name, "config": config, "weights": weights, "steps": steps, "prior": None}
    content = checkpoint.load(path)
    if "agent" not in content:
        raise UsageError(f"{path} holds no agent.")
    return content["agent"] | {"name": name}


def storable(record: Record | None) -> Record | None:
    return record and {name: value for name, value in record.items() if name != "controller"}


def steps_behind(record: Record | None) -> int:
    """The training steps that went into an agent, its priors' included."""
    return record.get("steps", 0) + steps_behind(record.get("prior")) if record else 0


def stored_config(record: Record) -> Config:
    """The settings that shape a trained agent. Those that only shaped its training are left out."""
    values = dict(flatten(record["config"]))
    design = _DESIGN + (("network.",) if values["learner"] == "ddppo" else _OFF_POLICY_DESIGN)
    return parse(Config, {name: value for name, value in values.items() if name.startswith(design)})


def build_agent(record: Record, config: Config, env: Env, device: torch.device) -> Agent:
    """`config` describes `env`, which need not be the one that the agent was trained in."""
    if "controller" in record:
        space = config.task.action_space() if config.env == POINTNAV else env.single_action_space
        return ControllerAgent(record["controller"], space)
    if "weights" not in record:
        if record["name"] in NAMED:
            return domain_of(config).named_agent(record["name"], env)
        raise UsageError(
            f"This agent's prior is code, which a file cannot run. Add --prior {record['name']}."
        )
    trained = stored_config(record)
    _check_fit(record["name"], trained, config)
    agent = fresh_agent(trained, record.get("prior"), config, env, device)
    _load_weights(agent.network, record)
    return agent


def stopping(agent: Agent, stop: Stop) -> Agent:
    return WithStopRule(agent) if stop == "rule" and isinstance(agent, PrimitiveAgent) else agent


def fresh_agent(
    design: Config, prior: Record | None, config: Config, env: Env, device: torch.device
) -> PolicyAgent | AdaptedAgent:
    """An untrained agent as `design` describes it, for the environment that `config` describes."""
    if design.learner == "ddppo":
        return PolicyAgent(
            ActorCritic(design.seen_task, design.network).to(device), config.seen_task
        )
    adapter: Adapter = domain_of(config).adapter(env, design)
    if design.learner == "mdsac":
        adapter = WithStyle(adapter, config.style)
    if prior:
        adapter = WithPrior(adapter, _as_prior(prior, design, config, env, adapter, device))
    return AdaptedAgent(adapter, _policy(design, adapter.problem, bool(prior)).to(device))


def _as_prior(
    prior: Record, design: Config, config: Config, env: Env, adapter: Adapter, device: torch.device
) -> Prior:
    if prior["name"] == "oracle":
        raise UsageError("The oracle cannot be a prior: it would show the learner the true path.")
    guide = build_agent(prior, config, env, device)
    if isinstance(guide, AdaptedAgent) and prior.get("prior"):
        raise UsageError(f"{prior['name']} has a prior of its own, so it cannot be one.")
    advice: Prior = guide if isinstance(guide, PrimitiveAgent) else AgentPrior(guide, adapter)
    reverse = design.ipk.reverse
    return Reversed(advice, reverse, adapter.problem.action_size) if reverse else advice


def _policy(design: Config, problem: Problem, has_prior: bool) -> Policy:
    chooses = design.learner in ("ddqn", "tabular")
    if chooses != (problem.choices is not None):
        kind = "discrete" if chooses else "bounded continuous"
        raise UsageError(f"{design.learner} needs a gymnasium or driving task with {kind} actions.")
    if design.learner == "tabular":
        return TablePolicy(problem)
    floor, hidden = design.ipk.floor, design.sac.hidden
    if chooses:
        return (
            FusedQPolicy(problem, design.ddqn, floor)
            if has_prior
            else QPolicy(problem, design.ddqn)
        )
    if has_prior:
        return COMBINATIONS[design.ipk.combination](problem, hidden, floor)
    return GaussianPolicy(problem, hidden)


def has_styles(record: Record) -> bool:
    config = record.get("config", {})
    return config.get("learner") == "mdsac" and len(set(config["mdsac"]["sigmas"])) > 1


def _load_weights(network: nn.Module, record: Record) -> None:
    try:
        network.load_state_dict(record.get("weights", {}))
    except RuntimeError:
        raise UsageError(
            f"The weights of {record['name']} do not fit this network and task."
        ) from None


def _check_fit(name: str, trained: Config, config: Config) -> None:
    if trained.env != config.env:
        raise UsageError(f"{name} was trained on {trained.env}, not on {config.env}.")
    if config.env == POINTNAV and (
        differences := sensor_differences(trained.seen_task, config.seen_task)
    ):
        raise UsageError(f"{name} was trained with other sensors: {'; '.join(differences)}.")


def sensor_differences(trained: Task, task: Task) -> list[str]:
    differences = [
        f"{setting.replace('image_size', 'resolution')} {then}, here {now}"
        for setting in _SENSOR_SETTINGS
        if trained.sensors
        and (then := getattr(trained, setting)) != (now := getattr(task, setting))
    ]
    return differences + [
        f"{sensor}, here missing" for sensor in trained.sensors if sensor not in task.sensors
    ]
