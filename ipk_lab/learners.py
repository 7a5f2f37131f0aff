"""Put together the learner and loop that a config asks for."""

from dataclasses import replace
from typing import cast

import torch

from baselines.ddppo.policy import PolicyAgent
from baselines.ddppo.ppo import PPO
from ipk.errors import UsageError
from ipk.guided import IPK
from ipk.interaction import Interaction
from ipk.mbpo import MBPO
from ipk.off_policy import OffPolicyLoop
from ipk.on_policy import OnPolicyLoop
from ipk.policies import InformedPolicy
from ipk.sac import SAC
from ipk.team import Team
from ipk_lab.agents import Record, build_agent, fresh_agent, stored_config
from ipk_lab.config import Config

Loop = OnPolicyLoop | OffPolicyLoop


def as_started_from(config: Config, prior: Record | None) -> Config:
    """DD-PPO that starts from trained weights takes over their network and sensors."""
    if config.learner != "ddppo" or not prior:
        return config
    if "config" not in prior or (trained := stored_config(prior)).learner != "ddppo":
        raise UsageError(f"DD-PPO can start only from DD-PPO's weights, not from {prior['name']}.")
    task = replace(config.task, sensors=trained.task.sensors)
    return replace(config, network=trained.network, task=task)


def build_loop(
    config: Config, prior: Record | None, interaction: Interaction, team: Team, device: torch.device
) -> Loop:
    torch.manual_seed(config.seed)  # the same on every rank, so that all start with equal weights
    agent = (
        cast(PolicyAgent, build_agent(prior, config, interaction.env, device))
        if prior and config.learner == "ddppo"
        else fresh_agent(config, prior, config, interaction.env, device)
    )
    if isinstance(agent, PolicyAgent):
        ppo = PPO(agent, config.ppo, team, config.seed)
        return OnPolicyLoop(ppo, interaction, team, config.ppo.rollout_steps, config.ppo.preemption)

    if team.size > 1:
        raise UsageError(f"Only DD-PPO trains in several processes; {config.learner} needs one.")
    policy = agent.network
    sac = SAC(agent.adapter.problem, policy, config.sac)
    has_model = config.learner == "mbpo" or (config.learner == "ipk" and config.ipk.use_model)
    unguided = MBPO(sac, config.model) if has_model else sac
    learner = IPK(policy, unguided, config.ipk) if isinstance(policy, InformedPolicy) else unguided
    return OffPolicyLoop(learner, agent.adapter, interaction, config.sac.updates_per_step)
