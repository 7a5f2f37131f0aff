import math

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from driving.tracking import paths
from driving.tracking.features import afterstate, features, mirror
from driving.tracking.mpc import TrackingMPC, TrackingMPCConfig
from driving.tracking.path_file import read_waypoints
from driving.tracking.rule import PurePursuit
from driving.tracking.task import OBSTACLES, Robot, tracking_reward
from driving.tracking.world import moved
from ipk.adapter import RuleAgent, SpaceAdapter, as_tensors
from ipk.errors import UsageError
from ipk.evaluation import evaluate
from ipk.interaction import Interaction
from ipk.policies import GaussianPolicy
from ipk.problem import Problem
from ipk.replay import Transitions


def make(count, **settings):
    return gymnasium.make_vec("driving:Tracking-v0", count, **settings)


def scores(agent, seeds, count=8, **settings):
    names = "success", "collision", "steady_error"
    results = dict(evaluate(agent, Interaction(make(count, **settings), 0, names), seeds))
    return [results[trial] for trial in range(len(seeds))]


def pursuit():
    env = make(1)
    return RuleAgent(
        PurePursuit(), SpaceAdapter(env.single_observation_space, env.single_action_space)
    )


def test_it_passes_gymnasiums_checker():
    check_env(gymnasium.make("driving:Tracking-v0").unwrapped)


def test_a_step_follows_the_chord_of_its_arc():
    pose = moved(np.array([1, 2, math.pi / 2]), np.array([0.4, -1.0]))
    assert pose == pytest.approx(
        [1 + 0.08 * math.sin(0.1), 2 + 0.08 * math.cos(0.1), math.pi / 2 - 0.2]
    )


@pytest.mark.parametrize(
    ("offset", "speed", "effort", "expected"),
    [
        (0, 0.3, 0, 0.1),
        (0.05, 0.3, 0, 0.03 / math.e + 0.07 * math.exp(-1 / 16)),
        (0, 0.4, 1, 0.03),
        (2, 0, 1, 0),
        (2, -0.3, 0, -0.1),
    ],
)
def test_the_reward_pays_for_neither_standing_nor_rocking(offset, speed, effort, expected):
    robot = Robot(*np.array([[offset, 0, speed, 0]]).T)
    assert tracking_reward(robot, np.full((1, 2), effort)) == pytest.approx([expected])


@pytest.mark.parametrize("seed", range(5))
def test_a_point_beside_a_path_projects_onto_where_it_was_put(seed):
    random, table = np.random.default_rng(seed), paths.Paths(1, 300)
    table.set(0, paths.built_in(True, random))
    metres, left = random.uniform((-0.5, -0.8), (10.5, 0.8))
    x, y, direction, _ = table.at(np.array([[metres]]))[0, 0]
    point = np.array([[x - left * math.sin(direction), y + left * math.cos(direction)]])
    found = table.project(point, np.array([metres - 0.08]))
    assert np.ravel(found) == pytest.approx([metres, left, direction], abs=2e-3)


@pytest.mark.parametrize(
    "text",
    [
        "0,0\n1.5,2\n3,-4.25\n",
        "x;y\r\n0;0\r\n\r\n1,5;2\r\n;\r\n3;-4,25;\r\n",
        '\ufeff"x","y"\n"0","0"\n"1,5","2"\n"3","-4,25"',
        "time\tY [m]\tX [m]\n0\t0\t0\n1\t2\t1,5\n2\t-4,25\t3\n",
        "east, north\n0, 0\n1.5, 2\n3, -425e-2\n\n",
    ],
)
def test_a_path_file_reads_the_same_however_it_was_saved(tmp_path, text):
    (file := tmp_path / "path.csv").write_bytes(text.encode())
    assert read_waypoints(file).tolist() == [[0, 0], [1.5, 2], [3, -4.25]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,0\n1,5,2,0\n", "Line 2 .* Decimal commas need semicolons"),
        ("0;0\n1.000,5;2\n", "Line 2 .* does not hold two numbers"),
        ("0,0\nnan,2\n", "does not hold two numbers"),
        ("\n\n", "is empty"),
        ("x,y\n", "0.0 m long"),
        ("0,0\n9000,0\n", "9,000.0 m long"),
    ],
)
def test_a_doubtful_path_file_is_refused_with_the_cause(tmp_path, text, message):
    (file := tmp_path / "path.csv").write_text(text)
    with pytest.raises(UsageError, match=message):
        paths.from_file(file)


def test_pure_pursuit_follows_a_path_that_crosses_itself(tmp_path):
    turns = np.linspace(0, 2 * math.pi, 300)
    np.savetxt(
        file := tmp_path / "eight.csv",
        3 * np.column_stack([np.sin(turns), np.sin(2 * turns) / 2]),
        delimiter=",",
    )
    (result,) = scores(pursuit(), [0], 1, paths=[str(file)], obstacles=False, noise=False)
    assert result["success"]
    assert result["steady_error"] < 0.02


def test_a_scenario_is_the_same_whatever_runs_beside_it():
    assert scores(pursuit(), [3, 4, 5], 1) == scores(pursuit(), [3, 4, 5], 3)


def test_the_obstacles_hit_a_robot_that_ignores_them_and_not_the_controllers():
    def blind(seen):
        return PurePursuit()(seen | {"obstacles": 0 * seen["obstacles"]})

    careless = pursuit()
    careless.rule = blind
    assert sum(result["collision"] for result in scores(careless, range(8))) >= 6
    assert all(result["success"] for result in scores(pursuit(), range(8)))
    assert scores(TrackingMPC(TrackingMPCConfig()), [0], 1)[0]["success"]


def test_the_mirror_gives_what_a_mirrored_world_would_show():
    seen = as_tensors(
        {
            name: np.random.default_rng(0).uniform(size=space.shape)
            for name, space in make(2).observation_space.items()
        }
    )
    signs = {"robot": (-1, -1, 1, -1), "path": (1, -1, -1, -1), "obstacles": (1, 1, -1, 1, -1, 1)}
    other = features({name: values * torch.tensor(signs[name]) for name, values in seen.items()})
    steps = Transitions(features(seen), torch.ones(2, 2), 0, features(seen), 0)
    assert torch.allclose(mirror(OBSTACLES)(steps).state, other)


def test_the_afterstate_has_the_speeds_that_the_robot_gets():
    env, random = make(16), np.random.default_rng(0)
    seen, _ = env.reset(seed=0)
    for _ in range(6):  # enough to reach the top speed
        action, before = random.uniform(-0.5, 1, (16, 2)).astype(np.float32), seen
        seen, *_ = env.step(action)
        expected = before | {"robot": np.hstack([before["robot"][:, :2], seen["robot"][:, 2:]])}
        after = afterstate(features(as_tensors(before)), torch.tensor(action))
        torch.testing.assert_close(after[:, :-2], features(as_tensors(expected)))


def test_the_policy_turns_the_other_way_in_a_mirrored_world():
    image = mirror(OBSTACLES)
    policy = GaussianPolicy(Problem(len(image.order), 2, mirror=image), [16])
    state = 10 * torch.randn(5, len(image.order))
    forward, turn = policy.decide(state).T
    assert turn.abs().min() > 1e-4
    torch.testing.assert_close(
        policy.decide(image.of_state(state)).T, torch.stack([forward, -turn])
    )
