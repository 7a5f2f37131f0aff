import math

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from habitat_ext.errors import DataError
from habitat_ext.task import GOAL, Primitive, Task, point_goal
from tests.support.rooms import write_room

STOP, FORWARD, LEFT, RIGHT = Primitive


def make(folder, goal, **task):
    env = gymnasium.make(
        "habitat_ext:PointNav-v0", **write_room(folder, [goal]), **{"resolution": 8} | task
    )
    env.reset()
    return env


def test_goal_sensor_is_positive_to_the_left():
    goals = np.array([(-3, 7, -4), (0, 0, -2)])
    polar = point_goal(np.zeros((2, 3)), np.array([0, math.pi / 2]), goals)
    assert polar == pytest.approx(np.array([(5, math.atan2(3, 4)), (2, -math.pi / 2)]))


def test_rewards_and_scores_of_an_overshoot(tmp_path):
    env = make(tmp_path, (0, 0.2, -0.9))
    steps = [env.step(action) for action in [FORWARD] * 4 + [LEFT, STOP]]
    assert [step[1] for step in steps] == pytest.approx([0.24] * 3 + [0.04, -0.01, 2.49], abs=1e-5)
    _, _, terminated, truncated, info = steps[-1]
    assert (terminated, truncated, info["success"]) == (True, False, 1)
    assert (info["spl"], info["soft_spl"]) == pytest.approx((0.9, (1 - 0.1 / 0.9) * 0.9), abs=1e-5)


def test_time_limit_truncates_and_does_not_succeed(tmp_path):
    env = make(tmp_path, (0, 0.2, -0.3), max_steps=1, reward="success")
    _, reward, terminated, truncated, info = env.step(FORWARD)
    assert (reward, terminated, truncated, info["success"]) == (0, False, True, 0)


def test_geodesic_goes_round_the_wall(tmp_path):
    _, info = make(tmp_path, (0, 0.2, -4)).reset()
    round_the_corners = math.hypot(2.1, 1.9) + 0.4 + math.hypot(2.1, 1.7)
    assert info["distance_to_goal"] == pytest.approx(round_the_corners, rel=0.03)


@pytest.mark.parametrize("sliding", [True, False])
def test_a_wall_is_slid_along_or_stops_the_agent(tmp_path, sliding):
    env = make(tmp_path, (0, 0.2, 4), sliding=sliding)
    infos = [env.step(action)[4] for action in [LEFT] * 3 + [FORWARD] * 12]
    assert [info["collided"] for info in (infos[4], infos[-1])] == [False, True]
    last_move = infos[-1]["position"] - infos[-2]["position"]
    assert last_move == pytest.approx([-0.125 * sliding, 0, 0], abs=0.01)


def test_continuous_action_moves_and_then_turns(tmp_path):
    env = make(tmp_path, (0, 0.2, -1), actions="continuous")
    observation, _, terminated, _, _ = env.step(np.float32([0, -0.5, -1]))
    assert observation[GOAL] == pytest.approx([0.875, math.radians(5)], abs=1e-5)
    assert not terminated
    assert env.step(np.float32([1, 0, 0.1]))[2]


def test_a_wider_agent_gets_its_own_navmesh(tmp_path):
    env = make(tmp_path, (0, 0.2, 4), agent_radius=0.5)
    position = [env.step(FORWARD) for _ in range(10)][-1][4]["position"]
    assert position[2] == pytest.approx(-1.5, abs=0.11)


@pytest.mark.parametrize("actions", ["discrete", "continuous"])
def test_gymnasiums_checker(actions):
    arguments = {"episodes": "houses:train:2", "resolution": (6, 10), "actions": actions}
    check_env(gymnasium.make("habitat_ext:PointNav-v0", **arguments).unwrapped)


def test_auto_reset_keeps_the_final_observation(tmp_path):
    files = write_room(tmp_path, [(0, 0.2, -1)])
    envs = gymnasium.make_vec("habitat_ext:PointNav-v0", 2, **files, resolution=8)
    first, _ = envs.reset(seed=0)
    moved = envs.step(np.array([FORWARD, FORWARD]))[0]
    observation, _, _, _, info = envs.step(np.array([STOP, FORWARD]))
    for name in first:
        assert (info["final_obs"][0][name] == moved[name][0]).all()
        assert (observation[name][0] == first[name][0]).all()
    assert observation[GOAL][:, 0] == pytest.approx([1, 0.5])


@pytest.mark.parametrize("action", [4, -1, 1.0])
def test_wrong_actions_are_refused(tmp_path, action):
    with pytest.raises(DataError, match="Actions are 0 stop"):
        make(tmp_path, (0, 0.2, 4)).step(action)


@pytest.mark.parametrize("wrong", [{"hfov": 180}, {"resolution": 0}, {"agent_radius": math.nan}])
def test_wrong_settings_are_named(wrong):
    with pytest.raises(DataError, match=next(iter(wrong))):
        Task(**wrong)
