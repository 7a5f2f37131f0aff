import math

import gymnasium
import numpy as np
import pytest
import torch

from habitat_ext.agent.motion import LAST_GOAL, LAST_MOTION, slip
from habitat_ext.agent.navigator import OBSTACLES, Navigator, NavigatorConfig
from habitat_ext.agent.primitives import draw_probabilities, moments
from habitat_ext.agent.scan import RangeScan
from habitat_ext.agent.surroundings import Obstacles
from habitat_ext.task import GOAL, Primitive, Task
from ipk.adapter import AdaptedAgent
from ipk.policies import GaussianPolicy
from ipk.prior import AgentPrior, WithPrior
from ipk.randomness import Streams
from ipk.replay import Transitions
from tests.support.rooms import write_room

FORWARD, LEFT = np.float32([[1, 0]]), np.float32([[-1, 1]])


def test_a_primitive_is_drawn_in_proportion_to_the_parts():
    odds = draw_probabilities(torch.tensor([(1.0, 0.0), (0.0, 0.5), (-0.5, -0.75)]))
    expected = np.array([(1, 0, 0), (0.5, 0.5, 0), (0.25, 0, 0.75)])
    assert odds.numpy() == pytest.approx(expected, abs=1e-5)


def test_moments_leave_out_the_stop():
    mean, std = moments(np.array([[0.2, 0.6, 0.2, 0.0]]))
    assert mean[0] == pytest.approx([0.5, 0.25])
    assert std[0] == pytest.approx([math.sqrt(0.75), math.sqrt(3) / 4])


def test_slip_is_what_a_wall_took_from_a_step():
    before, after = torch.tensor([[2.0, 0.0]]), torch.tensor([[math.hypot(1.9, 0.1), 0.0]])
    after[0, 1] = math.atan2(-0.1, 1.9) - 0.3
    assert slip(after, before, torch.tensor([[0.25, 0.3]]))[0] == pytest.approx(
        [0.15, 0.1], abs=1e-6
    )


@pytest.mark.parametrize("camera", [{}, {"camera_tilt": -20, "resolution": (36, 64), "hfov": 70}])
def test_the_scan_sees_the_wall_and_not_the_floor(tmp_path, camera):
    files = write_room(tmp_path, [(0, 0.2, 4)])
    envs = gymnasium.make_vec("habitat_ext:PointNav-v0", 1, **files, **{"resolution": 64} | camera)
    scan = RangeScan(envs.task, 8, [(0.15, 1.5)])
    near = scan(scan.metres(torch.from_numpy(envs.reset()[0]["depth"])))
    assert near.numpy() == pytest.approx(1 / 3, abs=0.01)


def test_obstacles_move_against_the_agent():
    post = Obstacles.at(torch.tensor([[[2.0, 1.0]]]), torch.ones(1, 1))
    post = post.after(torch.tensor([[1.0, 0.0]]), torch.tensor([math.pi / 2]))
    assert (post.metres.item(), post.bearing.item()) == pytest.approx((2**0.5, -math.pi / 4))
    free = post.free_distances(torch.tensor([[-math.pi / 4, 0.0]]), 0.1)[0]
    assert free[0] == pytest.approx(2**0.5)
    assert free[1] > 100


def test_the_mirror_gives_what_a_mirrored_world_would_show():
    navigator, random = Navigator(Task(64), NavigatorConfig()), np.random.default_rng(0)
    depth = random.uniform(0.05, 0.5, (1, 1, 64, 1)).repeat(64, 1).astype("f4")

    def vector(side):
        state = navigator.initial_state(1)
        state[LAST_GOAL], state[LAST_MOTION] = np.float32([[[3, 0.6]], [[0.25, 0.1]]]) * [1, side]
        seen = {"depth": depth[:, :, ::side].copy(), GOAL: np.float32([[2.9, 0.55 * side]])}
        state = {name: values.astype("f4") for name, values in state.items()}
        return torch.from_numpy(navigator.perceive(seen, state, None)[0])

    mirrored = navigator.problem.mirror(Transitions(vector(1), torch.ones(1, 2), 0, vector(1), 0))
    assert torch.allclose(mirrored.state, vector(-1), atol=1e-4)
    assert mirrored.action.tolist() == [[1, -1]]


def test_a_navigator_as_the_prior_leaves_the_learners_memory_alone():
    envs = gymnasium.make_vec("habitat_ext:PointNav-v0", 1, episodes="houses:val:1", resolution=64)
    alone, random = Navigator(envs.task, NavigatorConfig()), Streams([0])
    other = AdaptedAgent(alone, GaussianPolicy(alone.problem, [4]))
    adapters = alone, WithPrior(alone, AgentPrior(other, alone))
    observation, states = envs.reset(seed=0)[0], [each.initial_state(1) for each in adapters]
    for action in [LEFT, FORWARD] * 4:
        vectors = []
        for index, adapter in enumerate(adapters):
            vector, state = adapter.perceive(observation, states[index], random)
            primitive, states[index] = adapter.actuate(action, observation, state, random)
            vectors.append(vector)
        assert (vectors[0] == vectors[1][:, :-4]).all()
        observation = envs.step(primitive)[0]


@pytest.fixture
def drive(tmp_path):
    def run(actions, goal=(0, 0.2, 4)):
        files = write_room(tmp_path, [goal])
        envs = gymnasium.make_vec("habitat_ext:PointNav-v0", 1, **files, resolution=64)
        navigator, random = Navigator(envs.task, NavigatorConfig()), Streams([0])
        observation, state, done = envs.reset()[0], navigator.initial_state(1), []
        for action in actions:
            _, state = navigator.perceive(observation, state, random)
            primitive, state = navigator.actuate(action, observation, state, random)
            observation = envs.step(primitive)[0]
            done.append(primitive[0])
        return done, navigator.perceive(observation, state, random)[1]

    return run


def test_the_navigator_remembers_a_wall_behind_it(drive):
    _, state = drive([FORWARD] * 4 + [LEFT] * 18)
    known = Obstacles(*torch.from_numpy(state[OBSTACLES]).unbind(1))
    assert known.free_distances(torch.tensor([[math.pi]]), 0.1).item() == pytest.approx(1, abs=0.02)


def test_the_navigator_stops_by_the_goal_sensor(drive):
    done, _ = drive([FORWARD] * 4, goal=(0, 0.2, -0.9))
    assert done == [Primitive.FORWARD] * 3 + [Primitive.STOP]
