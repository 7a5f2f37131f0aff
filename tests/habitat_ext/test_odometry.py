import math

import numpy as np
import pytest

from habitat_ext.agent.compass import PATIENCE, WALL_STD, Belief, corrected, wall_direction
from habitat_ext.agent.egomotion import undone
from habitat_ext.agent.frames import Reducer
from habitat_ext.agent.odometry import goal_from, moved_by, predicted
from habitat_ext.agent.sensed_env import SensedEnv
from habitat_ext.agent.senses import Senses, SensesConfig
from habitat_ext.task import GOAL, Task, point_goal
from habitat_ext.vector_env import PointNavVectorEnv
from tests.support.parity import RECORDINGS
from tests.support.rooms import write_room

HOUSE = RECORDINGS / "episodes.json.gz", RECORDINGS
QUARTER = math.pi / 2


def test_motions_add_up_and_move_the_goal():
    pose = moved_by(np.array([[1, 0, QUARTER]]), np.array([[2, 0.5, QUARTER]]))
    assert pose[0] == pytest.approx([0.5, 2, math.pi])
    assert goal_from(pose, np.array([[0.5, 0]]))[0] == pytest.approx([2, QUARTER])


def test_a_motion_is_undone():
    assert undone(np.array([2, 1, QUARTER, 0.1, 7])) == pytest.approx([-1, 2, -QUARTER, -0.1, 7])


def test_doubt_about_the_heading_becomes_doubt_about_the_side():
    belief = Belief(np.zeros(4), np.diag([0, 0, 0.01, 0]), 0)
    spread = predicted(belief, np.array([2, 0, 0]), np.diag([0.5, 0, 0])).covariance
    assert spread[:3, :3] == pytest.approx(
        np.array([(0.5, 0, 0), (0, 0.04, 0.02), (0, 0.02, 0.01)])
    )


def test_square_walls_correct_the_heading_and_skewed_ones_do_not():
    belief, certain = Belief(np.zeros(4), np.diag([0, 0, WALL_STD**2, 0]), PATIENCE), 1e9
    assert corrected(belief, QUARTER - 0.01, certain).mean == pytest.approx([0, 0, 0.005, 0])
    for _ in range(PATIENCE + 1):
        belief = corrected(belief, 0.3, certain)
    assert belief.mean == pytest.approx([0, 0, 0, 0.3])


@pytest.mark.parametrize("tilt", [0, -20])
def test_the_compass_finds_a_wall_and_not_the_floor(tmp_path, tilt):
    camera = {"resolution": (45, 80), "camera_tilt": tilt, "hfov": 70}
    env = PointNavVectorEnv(1, **write_room(tmp_path, [(0, 0.2, 4)]), **camera)
    env.reset()
    depth, reduce = env.step(np.array([2]))[0]["depth"][0], Reducer(Task(**camera))
    direction, _ = wall_direction(reduce(depth, None), reduce.camera)
    assert direction == pytest.approx(-math.radians(10), abs=0.002)


def drift(protocol, odometry):
    """The metres by which the goal is misplaced after a walk, in each of four episodes."""
    bare = PointNavVectorEnv(4, *HOUSE, protocol=protocol, resolution=(180, 320))
    env = SensedEnv(bare, Senses(bare.task, SensesConfig((36, 64), odometry)))
    env.reset(seed=0)
    for action in [1, 1, 2, 1, 3, 3, 1, 1, 3, 1] * 3:
        goal = env.step(np.full(4, action))[0][GOAL]
    truth = point_goal(
        *(bare.navigation.progress[name] for name in ("position", "heading", "goal"))
    )
    return abs(np.subtract(*(each[:, 0] * np.exp(1j * each[:, 1]) for each in (goal, truth))))


@pytest.mark.parametrize("protocol", ["challenge2020", "challenge2021"])
def test_odometry_keeps_the_goal_where_dead_reckoning_loses_it(protocol):
    assert np.median(drift(protocol, "visual")) < 0.15
    assert np.median(drift(protocol, "dead_reckoning")) > 1
