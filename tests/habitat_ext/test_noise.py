import json
import math
from dataclasses import replace

import numpy as np
import pytest

from habitat_ext.errors import DataError
from habitat_ext.noise.motion import noisy_motions
from habitat_ext.noise.sensors import TABLE_SHAPE, SensorNoise, read_redwood_table
from habitat_ext.protocols import protocol_settings
from habitat_ext.task import START_GOAL, Task
from habitat_ext.vector_env import PointNavVectorEnv
from tests.record_noise import DEPTHS, GREYS, MOVES, RECORDING, SIZE, flat_view, moments
from tests.support.rooms import write_room

HABITAT = json.loads(RECORDING.read_text())
TASK = replace(Task(**protocol_settings("challenge2020")), resolution=SIZE)


def measured(metres, grey=0, table=None):
    """Depth in metres, and colours."""
    depth, rgb = flat_view(metres, grey)
    images = {"depth": depth[None, ..., None] / np.float32(10), "rgb": rgb[None]}
    SensorNoise(TASK, table).add(np.array([0]), np.array([7]), images)
    return 0.1 + 9.9 * images["depth"][0, ..., 0], images["rgb"][0]


@pytest.mark.parametrize("move", MOVES)
def test_motion_noise_has_the_mean_and_spread_of_habitats(move):
    metres, radians = np.tile(MOVES[move], (20_000, 1)).T
    mean, std = moments(noisy_motions(metres, radians, 0.5, np.arange(20_000)))
    their_mean, their_std = HABITAT["motion"][move]
    assert (abs(np.subtract(mean, their_mean)) < 0.04 * np.array(their_std)).all()
    assert std == pytest.approx(their_std, rel=0.03)


@pytest.mark.parametrize("metres", DEPTHS)
def test_depth_noise_has_the_mean_and_spread_of_habitats(metres):
    mean, std = moments(measured(metres)[0].reshape(-1))
    their_mean, their_std = HABITAT["depth"][str(metres)]
    assert mean == pytest.approx(their_mean, abs=0.02 * their_std)
    assert std == pytest.approx(their_std, rel=0.02)


@pytest.mark.parametrize("grey", GREYS)
def test_colour_noise_has_the_mean_and_spread_of_habitats(grey):
    ours = moments(measured(1, grey)[1].reshape(-1))
    assert ours == pytest.approx(HABITAT["rgb"][str(grey)], abs=0.2)


def test_the_table_divides_depth_by_its_factor_for_that_depth(tmp_path):
    np.save(tmp_path / "table.npy", np.tile([1, 1.25, 1.75, 1, 1], (80, 80)))
    assert measured(4, table=tmp_path / "table.npy")[0].mean() == pytest.approx(4 / 1.5, rel=0.003)


@pytest.mark.parametrize("table", [np.ones((80, 80)), np.full(TABLE_SHAPE, np.nan), None])
def test_a_wrong_table_is_refused(tmp_path, table):
    np.save(tmp_path / "table.npy", table)
    with pytest.raises(DataError, match="no Redwood table"):
        read_redwood_table(tmp_path / "table.npy")


def test_the_challenge_tells_only_where_the_goal_was_at_the_start(tmp_path, backend):
    files = write_room(tmp_path, [(-3, 0.2, 3)])
    small = {"resolution": (9, 16), "sensors": ["depth"], "backend": backend}
    env = PointNavVectorEnv(1, **files, protocol="challenge2020", **small)
    env.reset(seed=0)
    for action in 1, 2, 1:
        observation, *_, info = env.step(np.array([action]))
    env.close()
    assert set(observation) == {"depth", START_GOAL}
    assert observation[START_GOAL][0] == pytest.approx([math.sqrt(18), 0.75 * math.pi])
    assert 1e-4 < abs(info["heading"][0] - math.radians(30)) < 0.4


@pytest.mark.parametrize("sticky", [True, False])
def test_only_a_sticky_wall_holds_an_agent_that_has_turned_away(tmp_path, backend, sticky):
    files = write_room(tmp_path, [(0, 0.2, 4)])
    task = {"sliding": False, "sticky_walls": sticky, "turn_angle": 180, "sensors": []}
    env = PointNavVectorEnv(1, **files, backend=backend, **task)
    env.reset()
    ends = [env.step(np.array([action]))[-1]["position"][0, 2] for action in [1] * 9 + [2, 1]]
    env.close()
    assert ends[-1] - ends[-2] == pytest.approx(0 if sticky else 0.25, abs=1e-3)
