"""Put together the learner and loop that a config asks for."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import torch

from baselines.ddppo.policy import PolicyAgent
from baselines.ddppo.ppo import PPO
from ipk.adapter import AdaptedAgent
from ipk.ddqn import DDQN, ChoicePolicy, FusedQPolicy, QPolicy
from ipk.errors import UsageError
from ipk.guided import IPK
from ipk.interaction import Interaction
from ipk.mbpo import MBPO
from ipk.mdsac import MDSAC
from ipk.off_policy import OffPolicyLearner, OffPolicyLoop
from ipk.on_policy import OnPolicyLoop
from ipk.policies import GaussianPolicy, InformedPolicy
from ipk.sac import SAC
from ipk.tabular import TablePolicy, TabularQ
from ipk.team import Team
from ipk_lab.agents import build_agent, fresh_agent
from ipk_lab.config import Config
from ipk_lab.options import as_plain, flatten
from ipk_lab.records import Record, stored_config
from ipk_lab.run_folder import newest_checkpoint

Loop = OnPolicyLoop | OffPolicyLoop
# What a stored learner's tensors and optimisers were shaped by.
TAKEN_OVER = (
    "learner",
    "env",
    "prior",
    "left_turn.actions",
    "task.actions",
    "navigator.",
    "sac.",
    "model.",
    "ipk.",
    "ddqn.",
    "mdsac.",
)


def as_started_from(config: Config, prior: Record | None) -> Config:
    """DD-PPO that starts from trained weights takes over their network and sensors."""
    if config.learner != "ddppo" or not prior:
        return config
    if "config" not in prior or (trained := stored_config(prior)).learner != "ddppo":
        raise UsageError(f"DD-PPO can start only from DD-PPO's weights, not from {prior['name']}.")
    task = replace(config.task, sensors=trained.task.sensors)
    return replace(config, network=trained.network, task=task)


def _tilted(prior: Record, config: Config) -> Record:
    """Weights that are trained on may come from a camera with another tilt."""
    task = prior["config"]["task"] | {"camera_tilt": config.task.camera_tilt}
    return prior | {"config": prior["config"] | {"task": task}}


def build_loop(
    config: Config, prior: Record | None, interaction: Interaction, team: Team, device: torch.device
) -> Loop:
    torch.manual_seed(config.seed)  # the same on every rank, so that all start with equal weights
    agent = (
        cast(PolicyAgent, build_agent(_tilted(prior, config), config, interaction.env, device))
        if prior and config.learner == "ddppo"
        else fresh_agent(config, prior, config, interaction.env, device)
    )
    if isinstance(agent, PolicyAgent):
        ppo = PPO(agent, config.ppo, team, config.seed)
        return OnPolicyLoop(ppo, interaction, team, config.ppo.rollout_steps, config.ppo.preemption)

    if team.size > 1:
        raise UsageError(f"Only DD-PPO trains in several processes; {config.learner} needs one.")
    updates = (
        config.ddqn if isinstance(agent.network, ChoicePolicy) else config.sac
    ).updates_per_step
    return OffPolicyLoop(_learner(config, agent), agent.adapter, interaction, updates)


def _learner(config: Config, agent: AdaptedAgent) -> OffPolicyLearner:
    problem, policy = agent.adapter.problem, agent.network
    learner: SAC | MBPO | DDQN
    if isinstance(policy, TablePolicy):
        return TabularQ(policy, config.ddqn)
    if isinstance(policy, QPolicy):
        learner = DDQN(problem, policy, config.ddqn)
    elif config.learner == "mdsac":
        learner = MDSAC(problem, cast(GaussianPolicy, policy), config.sac, config.mdsac)
    else:
        learner = SAC(problem, cast(GaussianPolicy, policy), config.sac)
        if config.learner == "mbpo" or (config.learner == "ipk" and config.ipk.use_model):
            learner = MBPO(learner, config.model)
    is_guided = isinstance(policy, InformedPolicy | FusedQPolicy)
    return IPK(cast(InformedPolicy, policy), learner, config.ipk) if is_guided else learner


def take_over(loop: Loop, config: Config) -> int:
    """Load the weights, optimiser and buffer of the run `start_from`. Returns its steps."""
    folder = Path(str(config.start_from))
    if not (saved := newest_checkpoint(folder)):
        raise UsageError(f"{folder} is not a run with a checkpoint.")
    before, now = (dict(flatten(values)) for values in (saved["agent"]["config"], as_plain(config)))
    for name in now:
        if name.startswith(TAKEN_OVER) and before[name] != now[name]:
            raise UsageError(f"{folder} was trained with {name} {before[name]}, not {now[name]}.")
    loop.load_state_dict(saved["loop"])
    return saved["agent"]["steps"]
