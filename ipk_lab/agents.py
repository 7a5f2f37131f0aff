"""From an agent's record to something that acts."""

import torch
from torch import nn

from baselines.ddppo.policy import ActorCritic, PolicyAgent
from habitat_ext.agent.primitives import PrimitiveAgent
from habitat_ext.agent.stopping import WithStopRule
from habitat_ext.task import Task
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
from ipk_lab.records import NAMED, Record, stored_config

_SENSOR_SETTINGS = "image_size", "hfov", "camera_height", "camera_tilt", "min_depth", "max_depth"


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
