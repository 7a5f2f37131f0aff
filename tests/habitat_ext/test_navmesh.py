import numpy as np
import pytest

from habitat_ext.datasets import open_episodes
from habitat_ext.errors import DataError
from habitat_ext.generate.sampling import sample_points
from habitat_ext.navmesh.batch import geodesics, navmesh_slots, walk_all
from habitat_ext.navmesh.build import build_navmesh
from habitat_ext.navmesh.file import decode_navmesh, encode_navmesh
from habitat_ext.navmesh.mesh import NavMeshSettings

POINTS = 300
AGENTS = np.zeros(POINTS, np.int64)


@pytest.fixture(params=range(3))
def content(request):
    houses = open_episodes("houses:train:3", None, None)
    return houses.of_scene(houses.scenes[request.param]).mesh.with_suffix(".navmesh").read_bytes()


def test_a_file_survives_reading_and_writing(content):
    assert encode_navmesh(*decode_navmesh(content)) == content


@pytest.mark.parametrize("sliding", [True, False])
def test_walks_stay_connected_and_never_pass_through_walls(content, sliding):
    navmesh, random = decode_navmesh(content)[0], np.random.default_rng(0)
    slots, points = navmesh_slots(navmesh, 1), sample_points(navmesh, POINTS, random)
    angles = random.uniform(0, 2 * np.pi, POINTS)
    stride = np.float32(0.25 * np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)]))
    for _ in range(20):
        ends = walk_all(slots, AGENTS, points, points + stride, sliding)
        assert (np.linalg.norm(ends - points - stride, axis=1) < 0.5).all()
        assert (geodesics(slots, AGENTS, points, ends) < 0.75).all()
        points = ends


def test_a_geodesic_is_never_shorter_than_the_straight_line(content):
    navmesh = decode_navmesh(content)[0]
    starts, goals = sample_points(navmesh, 2 * POINTS, np.random.default_rng(1)).reshape(2, -1, 3)
    lengths = geodesics(navmesh_slots(navmesh, 1), AGENTS, starts, goals)
    assert (lengths >= np.linalg.norm(goals - starts, axis=1) - 1e-3).all()
    assert np.isfinite(lengths).mean() > 0.9


def test_damaged_files_are_refused_or_safe_to_use(content):
    random, refused = np.random.default_rng(2), 0
    starts, goals = sample_points(decode_navmesh(content)[0], 40, random).reshape(2, -1, 3)
    for _ in range(150):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[random.integers(len(damaged), size=3)] = random.integers(256, size=3)
        try:
            slots = navmesh_slots(decode_navmesh(damaged.tobytes())[0], 1)
        except DataError:
            refused += 1
            continue
        assert not np.isnan(geodesics(slots, AGENTS[:20], starts, goals)).any()
        assert np.isfinite(walk_all(slots, AGENTS[:20], starts, goals, False)).all()
    assert refused
    for length in random.integers(len(content), size=30):
        with pytest.raises(DataError):
            decode_navmesh(content[:length])


def test_a_mesh_without_a_floor_is_explained():
    wall = np.float32([[(0, 0, 0), (5, 0, 0), (0, 3, 0.1)]])
    with pytest.raises(DataError, match="no floor"):
        build_navmesh(wall, NavMeshSettings())
