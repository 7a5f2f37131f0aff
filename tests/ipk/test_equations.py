import math

import pytest
import torch
from torch import distributions, tensor

from ipk.fusion import Gaussian, kalman_fuse, kl_divergence, squashed_log_density, temper
from ipk.guided import IPKConfig, kl_budget
from ipk.optimisers import orthogonalise
from ipk.policies import FusedPolicy
from ipk.potential import PriorValue
from ipk.problem import Problem
from ipk.replay import Transitions
from ipk.sac import shaping, soft_target
from ipk.trust import current_trust, earned_trust


def gaussian(mean, var):
    return Gaussian(tensor([float(mean)]), tensor([float(var)]))


def numbers(result):
    return [part.item() for part in result]


def test_the_more_certain_source_weighs_more():
    assert numbers(kalman_fuse(gaussian(2, 1), gaussian(-2, 3))) == pytest.approx([1, 0.75])


@pytest.mark.parametrize(("trust", "expected"), [(1, [2, 0.25]), (0.5, [1.6, 0.4]), (0, [0, 1])])
def test_tempering(trust, expected):
    assert numbers(temper(gaussian(2, 0.25), trust)) == pytest.approx(expected)


def test_kl_divergence():
    expected = math.log(2) + (1 + 4) / 8 - 0.5
    assert kl_divergence(gaussian(1, 1), gaussian(3, 4)).item() == pytest.approx(expected)


def test_squashed_density_matches_the_change_of_variables():
    policy, noise = Gaussian(torch.randn(5, 2), torch.rand(5, 2) + 0.1), torch.randn(5, 2)
    sample = policy.sample(noise)
    plain = distributions.Normal(policy.mean, policy.var.sqrt()).log_prob(sample)
    expected = (plain - (1 - sample.tanh() ** 2).log()).sum(1)
    assert torch.allclose(squashed_log_density(policy, noise, sample), expected, atol=1e-3)


def test_the_fused_policy_starts_as_the_prior_and_passes_gradients():
    policy = FusedPolicy(Problem(3, 1), [8], floor=0.3)
    state = tensor([[1.0, 0.6, 0.0]])
    assert policy(state).mean.tanh().item() == pytest.approx(0.6, abs=0.02)
    assert policy(state).var.sqrt().item() == pytest.approx(0.3, abs=0.01)
    policy.sample(state)[0].sum().backward()
    assert all(weight.grad.any() for weight in policy.parameters())


def test_the_target_bootstraps_unless_terminated():
    target = soft_target(tensor(1.0), tensor([0.0, 1.0]), tensor(10.0), tensor(2.0), 0.5)
    assert target.tolist() == [5, 1]


def test_shaping_adds_the_same_to_every_way_from_a_state():
    potential, ends = torch.randn(7), tensor([0.0] * 5 + [1.0])
    rewards = shaping(potential[:-1], potential[1:], ends, 0.9)
    assert torch.isclose(rewards @ 0.9 ** torch.arange(6), -potential[0], atol=1e-5)


def test_the_priors_value_on_a_corridor():
    left = tensor([[3.0], [2.0], [1.0]]).repeat(100, 1)
    value = PriorValue(1)
    value.fit(Transitions(left, left, -torch.ones(300), left - 1, (left[:, 0] == 1).float()), 0.9)
    assert value(left[:3]).tolist() == pytest.approx([-2.71, -1.9, -1], abs=0.05)


def test_trust_is_the_priors_score_and_falls_only_when_it_is_overtaken():
    prior = [1.0, 0.0]
    assert earned_trust([1.0, 1.0, 0.0], unfinished=1) == 0.5
    assert current_trust(0.8, [0.0] * 20, prior) == 0.8
    assert current_trust(0.8, [1.0] * 20, prior) == pytest.approx(0.8 * (1 - 10 / 25))


def test_the_budget_widens_with_steps_and_distrust():
    config = IPKConfig(kl_budget=1, distrust_budget=3, budget_steps=100)
    budgets = [kl_budget(config, trust, steps) for trust, steps in [(1, 0), (1, 500), (0.25, 500)]]
    assert budgets == pytest.approx([0.1, 1, 2.5])


def test_orthogonalising_evens_out_singular_values():
    values = torch.linalg.svdvals(orthogonalise(torch.randn(40, 8) * torch.logspace(-1, 0, 8)))
    assert 0.6 < values.min() < values.max() < 1.25
