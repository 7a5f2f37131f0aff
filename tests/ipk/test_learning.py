import gymnasium
import numpy as np
import pytest
import torch

from ipk.adapter import SpaceAdapter
from ipk.dynamics import DynamicsModel, ModelConfig
from ipk.guided import IPK, IPKConfig
from ipk.interaction import Interaction
from ipk.mbpo import MBPO
from ipk.off_policy import OffPolicyLoop
from ipk.optimisers import Adam
from ipk.policies import COMBINATIONS, GaussianPolicy
from ipk.prior import AgentPrior, ControllerAgent, Reversed, WithPrior
from ipk.problem import Problem
from ipk.replay import Transitions
from ipk.sac import SAC, SACConfig

SMALL_MODEL = ModelConfig(
    3, 2, (32, 32), 5e-3, 64, 100, fit_steps=100, rollouts=500, real_share=0.5
)


class Clock(gymnasium.Env):
    """Shows the time. The best action is 0.5, and time is up after five steps."""

    observation_space = gymnasium.spaces.Box(0, 5, (1,))
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        self.time = 0
        return np.float32([0]), {}

    def step(self, action):
        self.time += 1
        return np.float32([self.time]), -abs(action[0] - 0.5), False, self.time == 5, {}


def run(steps, model=False, controller=None, **guidance):
    env = gymnasium.vector.SyncVectorEnv([Clock] * 2, autoreset_mode="SameStep")
    adapter = SpaceAdapter(Clock.observation_space, Clock.action_space)
    policy = GaussianPolicy(adapter.problem, [32])
    if controller:
        adapter = WithPrior(
            adapter, AgentPrior(ControllerAgent(controller, Clock.action_space), adapter)
        )
        policy = COMBINATIONS[guidance.get("combination", "fusion")](
            adapter.problem, [32], floor=0.3
        )
    rates = dict.fromkeys(["learning_rate", "actor_learning_rate"], 5e-3)
    config = SACConfig((32, 32), gamma=0.5, start_temperature=0.02, initial_steps=200, **rates)
    learner = sac = SAC(adapter.problem, policy, config)
    learner = MBPO(sac, SMALL_MODEL) if model else learner
    learner = IPK(policy, learner, IPKConfig(**guidance)) if controller else learner
    loop = OffPolicyLoop(learner, adapter, Interaction(env, 0), 1)
    loop.start()
    while loop.steps < steps:
        loop.advance(steps)
    action, _ = loop.agent.act(np.float32([[1], [3]]), {}, loop.interaction.random)
    return action, sac, learner


def test_no_transition_spans_a_reset_and_time_limits_do_not_terminate():
    stored = run(40)[1].buffer.everything()
    assert len(stored.state) == 40
    assert (stored.next_state == stored.state + 1).all()
    assert not stored.terminated.any()


@pytest.mark.parametrize("model", [False, True])
def test_sac_and_mbpo_find_the_best_action(model):
    assert run(800, model)[0] == pytest.approx(0.5, abs=0.12)


def test_ipk_starts_with_the_prior_and_then_corrects_it():
    action, sac, _ = run(1000, True, lambda seen: 0.0, budget_steps=100)
    assert abs(sac.buffer.everything().action[:200].mean()) < 0.1
    assert action == pytest.approx(0.5, abs=0.15)
    assert sac.policy.prior.trust < 0.25


@pytest.mark.parametrize(("combination", "untrained"), [("residual", -0.6), ("none", 0.0)])
def test_the_usual_alternatives_get_the_priors_data_and_learn_by_entropy(combination, untrained):
    action, sac, _ = run(100, False, lambda seen: -0.6, combination=combination)
    assert action == pytest.approx(untrained, abs=0.03)
    assert sac.buffer.everything().action.mean() == pytest.approx(-0.6, abs=0.1)
    action, sac, _ = run(1000, False, lambda seen: -0.6, combination=combination)
    assert action == pytest.approx(0.5, abs=0.15)
    assert (sac.policy.prior.trust, sac.policy.budget) == (1, 1)


def test_a_reversed_prior_is_wrong_in_the_named_dimensions():
    space = gymnasium.spaces.Box(-1, 1, (2,))
    prior = AgentPrior(ControllerAgent(lambda seen: seen, space), SpaceAdapter(space, space))
    mean, _, _ = Reversed(prior, [1], 2).suggest(np.float32([[0.5, 0.25]]), {}, None)
    assert mean.tolist() == [[0.5, -0.25]]


@pytest.mark.parametrize(("is_on", "extra"), [(True, 20), (False, 0)])
def test_each_real_step_gives_a_second_experience(is_on, extra):
    learner = run(220, True, lambda seen: 0.0, second_experience=is_on)[2]
    assert learner.learner.imagined.added == SMALL_MODEL.rollouts + extra


def test_the_model_learns_a_tiny_reward_beside_a_large_state():
    state, action = 100 * torch.randn(1000, 2), torch.rand(1000, 1)
    data = Transitions(
        state, action, action[:, 0] / 1000, 0.9 * state, (action[:, 0] > 0.8).float()
    )
    model = DynamicsModel(Problem(2, 1), SMALL_MODEL)
    optimiser = Adam(model.parameters(), 1e-2)
    for _ in range(4):
        model.fit(data, optimiser)
    step = model.step(state, action)
    assert (step.reward - data.reward).abs().mean() < 3e-5
    assert (step.next_state - data.next_state).abs().mean() < 1.5
    assert (step.terminated == data.terminated).float().mean() > 0.95
