import numpy as np
import pytest
import torch
from torch import tensor

from baselines.ddppo.policy import ActorCritic, NetworkConfig, PolicyAgent
from baselines.ddppo.ppo import advantages, clipped_surrogate, value_error
from baselines.ddppo.resnet import RunningNorm
from habitat_ext.vector_env import PointNavVectorEnv
from ipk.interaction import Interaction
from ipk.team import Team


def test_advantages_stop_at_an_episodes_end():
    rewards, values = tensor([[1.0], [2.0], [3.0]]), tensor([[4.0], [2.0], [8.0], [6.0]])
    over = tensor([[False], [True], [False]])
    assert advantages(rewards, values + 1, over, 0.5, 0.5)[:, 0].tolist() == [-2.75, -1, -2.5]


def test_the_surrogate_gains_nothing_beyond_the_clip():
    gain = clipped_surrogate(tensor([1.5, 1.5, 0.5, 0.5]), tensor([1.0, -1.0, 1.0, -1.0]), 0.2)
    assert gain.item() == pytest.approx((1.2 - 1.5 + 0.5 - 0.8) / 4)


def test_the_clipped_value_error_is_the_larger():
    arguments = tensor([1.0]), tensor([0.0]), tensor([2.0])
    assert [value_error(*arguments, clip).item() for clip in (None, 0.5)] == [1, 2.25]


def test_running_statistics_equal_those_of_all_images():
    norm, images = RunningNorm(3), 2 * torch.randn(10, 3, 4, 4) + 1
    for part in images.split([3, 7]):
        norm.adapt(part, Team())
    variance, mean = torch.var_mean(norm(images), (0, 2, 3), correction=0)
    assert [*variance, *mean] == pytest.approx([1, 1, 1, 0, 0, 0], abs=1e-4)


@pytest.mark.parametrize(
    ("encoder", "rnn", "sensors"),
    [
        ("compact", "lstm", ("rgb", "depth")),
        ("resnet18", "gru", ("depth",)),
        ("se_resnext101", "lstm", ("rgb",)),
        ("resnet50", "lstm", ()),
    ],
)
def test_a_rollout_replays_as_it_was_played(encoder, rnn, sensors):
    env = PointNavVectorEnv(3, "houses:train:2", resolution=32, sensors=sensors, max_steps=5)
    memory = 16 if sensors else 256  # the larger one takes the narrow LSTM
    network = ActorCritic(env.task, NetworkConfig(encoder, 32, rnn, memory, layers=2))
    agent, run = PolicyAgent(network, env.task), Interaction(env, 0)
    run.start(agent.initial_state(3))
    steps, starts, memories = [], [], []
    for _ in range(14):
        step, _, state = agent.think(run.observation, run.state)
        steps.append(step)
        starts.append(run.state["last_primitive"] == 0)
        memories.append(run.state["memory"])
        run.step(*agent.execute(run.random.choose(np.ones((3, 4))), run.observation, state))
    sensed = {name: torch.stack([s.sensed[name] for s in steps[2:]]) for name in step.sensed}
    _, values = network(sensed, tensor(memories[2]), tensor(np.array(starts[2:])))
    assert 0 < np.mean(starts[2:]) < 1
    assert torch.allclose(values, torch.stack([step.value for step in steps[2:]]), atol=1e-4)
