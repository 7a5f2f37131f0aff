import math

import gymnasium
import numpy as np
import pytest
import torch

from ipk.adapter import SpaceAdapter
from ipk.ddqn import DDQN, DDQNConfig, FusedQPolicy, QPolicy, double_q_target
from ipk.fusion import Gaussian, categorical_fuse, kalman_fuse, read_at
from ipk.guided import IPK, IPKConfig
from ipk.interaction import Interaction
from ipk.mdsac import MDSAC, MDSACConfig, WithStyle, distribution_loss, styled_value
from ipk.networks import RowPooling
from ipk.off_policy import OffPolicyLoop
from ipk.policies import FusedPolicy, GaussianPolicy
from ipk.prior import AgentPrior, ControllerAgent, WithPrior
from ipk.problem import Problem
from ipk.replay import ReplayBuffer, Transitions, importance_weights
from ipk.sac import SACConfig
from ipk.tabular import TablePolicy, TabularQ

SEEN = gymnasium.spaces.Box(0, 9, (1,))


class Patience(gymnasium.Env):
    """Action 1 takes 0.3 and ends it; action 2, three times over, earns 1."""

    observation_space, action_space = SEEN, gymnasium.spaces.Discrete(2, start=1)

    def reset(self, *, seed=None, options=None):
        self.waited = 0
        return np.float32([0]), {}

    def step(self, action):
        self.waited += action == 2
        reward = 0.3 if action == 1 else float(self.waited == 3)
        return np.float32([self.waited]), reward, reward > 0, False, {}


class Gamble(gymnasium.Env):
    """Every stake is worth nothing on average."""

    observation_space, action_space = SEEN, gymnasium.spaces.Box(0, 2, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.float32([0]), {}

    def step(self, action):
        return np.float32([0]), action[0] * self.np_random.choice([-1, 1]), True, False, {}


def train(task, learner, adapter, steps):
    env = gymnasium.vector.SyncVectorEnv([task] * 4, autoreset_mode="SameStep")
    loop = OffPolicyLoop(learner, adapter, Interaction(env, 0), 0.5)
    loop.start()
    while loop.steps < steps:
        loop.advance(steps)
    return loop


def test_one_network_chooses_and_the_other_values():
    chooser, valuer = torch.tensor([[[1.0, 2], [1, 2]], [[9, 4], [9, 4]]])
    target = double_q_target(torch.ones(2), torch.tensor([0, 1]), chooser, valuer, 0.5)
    assert target.tolist() == [3, 1]


def test_the_categorical_fusion_is_the_kalman_fusion_read_at_the_choices():
    prior, learner = (
        Gaussian(*torch.tensor(pair)[:, None, None]) for pair in [(1.0, 0.5), (-1.0, 2)]
    )
    choices = torch.linspace(-2, 2, 5)[:, None]
    fused = categorical_fuse(read_at(prior, choices), read_at(learner, choices))
    assert torch.allclose(fused, read_at(kalman_fuse(prior, learner), choices), atol=1e-5)
    assert read_at(prior, choices).diff()[0].tolist() == pytest.approx([5, 3, 1, -1])


def test_rows_are_drawn_by_their_errors_and_weighed_against_them():
    def fresh():
        return ReplayBuffer(1000, 1, 1, torch.device("cpu"), priority_exponent=0.5)

    buffer, rows = fresh(), torch.arange(10.0)
    buffer.add(Transitions(*[rows] * 5))
    buffer.prioritise(rows.long(), torch.tensor([1.0] * 9 + [-81]))
    (restored := fresh()).load_state_dict(buffer.state_dict())
    places, weights = restored.draw(4000, 1.0)
    assert (places == 9).float().mean() == pytest.approx(0.5, abs=0.03)
    assert places.unique().tolist() == list(range(10))
    assert weights[places == 9][0] == pytest.approx(1 / 9, rel=1e-3)
    assert importance_weights(torch.tensor([1.0, 4]), 0.5).tolist() == [1, 0.5]


@pytest.mark.parametrize("kind", ["double", "plain", "fused", "table"])
def test_q_learning_waits_for_the_larger_reward(kind):
    adapter = SpaceAdapter(SEEN, Patience.action_space, bins={0: (0.5, 1.5)})
    parts = dict.fromkeys(["double", "prioritised"], kind != "plain")
    config = DDQNConfig(
        **parts,
        hidden=(16,),
        lookahead=1 + 2 * (kind == "fused"),
        gamma=0.9,
        learning_rate=0.1 if kind == "table" else 5e-3,
        copy_every=20,
        initial_steps=200,
        exploration_steps=1000,
    )
    if kind == "table":
        learner = TabularQ(TablePolicy(adapter.problem), config)
    elif kind == "fused":  # with a prior that is impatient
        adapter = WithPrior(
            adapter, AgentPrior(ControllerAgent(lambda seen: 1, Patience.action_space), adapter)
        )
        policy = FusedQPolicy(adapter.problem, config, floor=4.0)
        learner = IPK(
            policy,
            DDQN(adapter.problem, policy, config),
            IPKConfig(intrinsic_reward=0, budget_steps=100),
        )
    else:
        learner = DDQN(adapter.problem, QPolicy(adapter.problem, config), config)
    loop = train(Patience, learner, adapter, 1200)
    actions, _ = loop.agent.act(np.float32([[0], [1], [2]]), {}, loop.interaction.random)
    assert actions.tolist() == [2, 2, 2]


@pytest.mark.parametrize(("weighting", "weight"), [(1, 1.1 / 4.1), (0.5, (1.1 / 4.1) ** 0.5)])
def test_the_return_distributions_gradients(weighting, weight):
    mean, std = (
        torch.tensor([1.0, 2], requires_grad=True),
        torch.tensor([2.0, 1], requires_grad=True),
    )
    sampled = torch.tensor([2.0, 99])
    distribution_loss(
        mean,
        std,
        torch.tensor([0.0, 2]),
        sampled,
        torch.tensor(1.0),
        MDSACConfig(weighting=weighting),
    ).sum().backward()
    assert mean.grad.tolist() == pytest.approx([weight, 0])
    assert std.grad.tolist() == pytest.approx([1.1 * 3 / 8.1, -8])


def test_one_network_gambles_more_the_more_aggressive_its_style():
    adapter = WithStyle(SpaceAdapter(SEEN, Gamble.action_space), 0)
    policy, rates = (
        GaussianPolicy(adapter.problem, [32]),
        dict.fromkeys(["learning_rate", "actor_learning_rate"], 5e-3),
    )
    learner = MDSAC(
        adapter.problem, policy, SACConfig((32, 32), initial_steps=400, **rates), MDSACConfig()
    )
    train(Gamble, learner, adapter, 1200)
    timid, bold = policy.decide(torch.tensor([[0, -1.0], [0, 1]]))
    assert timid < -math.sqrt(0.5) and bold > math.sqrt(0.5)
    assert not learner.buffer.everything().state.any()


def test_stretches_end_with_their_episode_and_at_the_newest_row():
    """Two environments. The first ends after two steps, and the second is cut off after one."""
    buffer = ReplayBuffer(7, 1, 1, torch.device("cpu"))
    steps = [
        ([90, 91], [0, 0], [92, 93], [1, 1]),  # the ring overwrites one of these
        ([0, 10], [1, 8], [1, 11], [0, 0]),
        ([1, 20], [2, 16], [2, 21], [1, 0]),
        ([2, 21], [4, 32], [3, 22], [0, 0]),
    ]
    for state, reward, next_state, terminated in map(torch.Tensor, steps):
        columns = state[:, None], torch.zeros(2, 1), reward, next_state[:, None], terminated
        buffer.add(Transitions(*columns))
    batch, discount = buffer.stretches(torch.tensor([2, 3, 5, 6]), 3, 0.5)
    assert batch.reward.tolist() == [1 + 2 / 2, 8, 16 + 32 / 2, 4]
    assert batch.next_state[:, 0].tolist() == [2, 11, 22, 3]
    assert batch.terminated.tolist() == [1, 0, 0, 0]
    assert discount.tolist() == [0.25, 0.5, 0.25, 0.5]


def test_pooled_rows_count_in_any_order_and_empty_ones_not_at_all():
    long, short = RowPooling((4, 2), [8, 16, 3]), RowPooling((3, 2), [6, 16, 3])
    short.load_state_dict(long.state_dict())
    own, first, second, empty = *torch.randn(3, 5, 2), torch.zeros(5, 2)
    values = short(torch.cat([own, first, second], 1))
    torch.testing.assert_close(long(torch.cat([own, second, empty, first], 1)), values)
    assert not torch.allclose(short(torch.cat([own, first, first], 1)), values)


def test_a_style_is_a_point_between_two_quantiles():
    values = styled_value(torch.tensor(10.0), torch.tensor(2.0), torch.tensor([-1, 0, 1]), (-3, -1))
    assert values.tolist() == [4, 6, 8]


def test_a_prior_that_has_no_trust_yet_still_plays_its_own_episodes():
    policy = FusedPolicy(Problem(2, 1), [8], floor=0.3)
    policy.prior.trust.zero_()
    assert policy.follow_prior(torch.tensor([[0.5, 0]]), torch.zeros(1, 1)) == pytest.approx(0.5)
