import gzip
import json

import numpy as np
import pytest

from habitat_ext.generate.sampling import sample_points
from habitat_ext.mesh_file import read_mesh
from habitat_ext.navmesh.batch import geodesics, navmesh_slots
from habitat_ext.navmesh.build import build_navmesh
from habitat_ext.navmesh.file import read_navmesh
from habitat_ext.navmesh.mesh import triangle_areas
from habitat_ext.stage import stage_rotation
from tests.support.parity import RECORDINGS, shortfalls

CASTLE_PAIRS = "recordings/skokloster_geodesics.json.gz"
MESHES = (
    "habitat-test-scenes/van-gogh-room",
    "open/small_house",
    "open/dive_level",
    "open/two_storey",
)


def lengths(navmesh, starts, goals):
    points = (np.array(each, np.float32) for each in (starts, goals))
    return geodesics(navmesh_slots(navmesh, 1), np.zeros(len(starts), np.int64), *points)


@pytest.mark.parametrize("name", ["van_gogh", "open", "open_no_sliding"])
def test_recordings_from_habitat_replay(reference, name, backend):
    recording = reference / f"recordings/{name}.json.gz"
    assert shortfalls(recording, None, reference / "scene_datasets", backend) == {}


@pytest.mark.parametrize("name", ["standard", "continuous"])
def test_recordings_of_a_generated_house_replay(name, backend):
    files = RECORDINGS / "episodes.json.gz", RECORDINGS
    assert shortfalls(RECORDINGS / f"{name}.json.gz", *files, backend) == {}


def test_geodesics_in_a_real_scan(reference):
    pairs = json.loads(gzip.decompress((reference / CASTLE_PAIRS).read_bytes()))
    castle = reference / "scene_datasets/habitat-test-scenes/skokloster-castle.navmesh"
    starts, goals, theirs = ([pair[key] for pair in pairs] for key in ("start", "goal", "geodesic"))
    ours = lengths(read_navmesh(castle)[0], starts, goals)
    assert np.mean(abs(ours / theirs - 1) < 0.005) >= 0.99


@pytest.mark.parametrize("name", MESHES)
def test_built_navmesh_resembles_habitats(reference, name):
    mesh = reference / f"scene_datasets/{name}.glb"
    theirs, settings = read_navmesh(mesh.with_suffix(".navmesh"))
    ours = build_navmesh(read_mesh(mesh, stage_rotation(mesh)).triangles, settings)
    areas = [triangle_areas(navmesh.triangles).sum() for navmesh in (ours, theirs)]
    assert areas[0] == pytest.approx(areas[1], rel=0.1)

    pairs = sample_points(theirs, 600, np.random.default_rng(0)).reshape(2, -1, 3)
    expected = lengths(theirs, *pairs)
    connected = np.isfinite(expected)
    assert np.median(abs(lengths(ours, *pairs)[connected] / expected[connected] - 1)) < 0.03
