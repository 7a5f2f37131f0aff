import json
import math

import gymnasium
import numpy as np
import pytest
import trimesh

from habitat_ext.errors import DataError
from habitat_ext.stage import stage_rotation
from habitat_ext.task import Task
from tests.support.drawing import QUARTERS, draw, write_poster
from tests.support.rooms import RED, write_room


def cast_rays(triangles, pose, task):
    """Depth by brute force, in double precision."""
    height, width = task.image_size
    x, y = np.meshgrid(np.arange(width) - (width - 1) / 2, (height - 1) / 2 - np.arange(height))
    rays = np.stack([x, y, np.full_like(x, -task.focal_length)], -1) / task.focal_length
    turn = trimesh.transformations.euler_matrix(math.radians(task.camera_tilt), pose[3], 0)[:3, :3]
    a, b, c = (triangles - pose[:3]).transpose(1, 0, 2)
    weights = rays @ turn.T @ np.stack([np.cross(b, c), np.cross(c, a), np.cross(a, b)])[:, None].mT
    depth = (a * np.cross(b, c)).sum(1) / weights.sum(0)
    nearest = np.where((weights < 0).all(0) & (depth > 0.01), depth, np.inf).min(2)
    return np.where(np.isfinite(nearest), nearest.clip(0, 10) / 10, 0)


@pytest.mark.parametrize("seed", range(8))
def test_depth_of_random_triangles_matches_ray_casting(tmp_path, seed):
    random = np.random.default_rng(seed)
    sizes = random.choice([0.2, 1.0, 3.0], (300, 1, 1), p=[0.6, 0.37, 0.03])
    triangles = random.uniform(-6, 6, (300, 1, 3)) + sizes * random.normal(size=(300, 3, 3))
    trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles)).export(tmp_path / "soup.ply")
    pose = random.uniform(-3, 3, 4)
    camera = {
        "resolution": tuple(random.integers(5, 70, 2).tolist()),
        "hfov": random.uniform(40, 130),
        "camera_tilt": random.uniform(-60, 60),
    }
    depth = draw(tmp_path / "soup.ply", pose, **camera)["depth"][..., 0]
    expected = cast_rays(triangles, pose, Task(**camera))
    assert expected.any()
    assert np.mean(abs(depth - expected) < 1e-4) > 0.995


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".glb"])
def test_every_format_shows_the_same_wall(tmp_path, suffix):
    files = write_room(tmp_path, [(0, 0.2, 4)], suffix)
    observation, _ = gymnasium.make("habitat_ext:PointNav-v0", **files, resolution=32).reset()
    assert observation["depth"][16, 16] == pytest.approx(0.2, abs=1e-5)
    assert observation["rgb"][16, 16] == pytest.approx(RED, abs=1)
    assert not observation["rgb"][0, 16].any()  # above the wall there is nothing
    assert observation["depth"][0, 16] == 0


@pytest.mark.parametrize("name", ["poster.obj", "poster.gltf"])
def test_textures_are_the_right_way_up_and_back_faces_hidden(tmp_path, name):
    poster = write_poster(tmp_path / name)
    assert (draw(poster, (0, 0, 0, 0), resolution=16)["rgb"][4::8, 4::8] == QUARTERS).all()
    assert not draw(poster, (0, 0, -2, math.pi), resolution=16)["depth"].any()


def test_a_missing_texture_is_an_error_for_rgb_alone(tmp_path):
    poster = write_poster(tmp_path / "poster.obj")
    next(tmp_path.glob("*.png")).unlink()
    with pytest.raises(DataError, match=r"missing: .*\.png"):
        draw(poster, (0, 0, 0, 0))
    assert draw(poster, (0, 0, 0, 0), sensors=("depth",))["depth"] == pytest.approx(0.1)


def test_basis_textures_point_to_the_habitat_backend(tmp_path):
    poster = write_poster(tmp_path / "poster.gltf")
    document = json.loads(poster.read_text())
    document["extensionsUsed"] = document["extensionsRequired"] = ["GOOGLE_texture_basis"]
    document["images"][0] |= {"mimeType": "image/x-basis", "bufferView": 1}
    document["textures"] = [{"extensions": {"GOOGLE_texture_basis": {"source": 0}}}]
    poster.write_text(json.dumps(document))
    with pytest.raises(DataError, match="--backend habitat"):
        draw(poster, (0, 0, 0, 0))
    assert draw(poster, (0, 0, 0, 0), sensors=("depth",))["depth"] == pytest.approx(0.1)


def test_stage_and_dataset_configs_set_the_up_axis(tmp_path):
    mesh = tmp_path / "val/001-a/a.basis.glb"
    mesh.parent.mkdir(parents=True)
    assert stage_rotation(mesh) @ (1, 2, 3) == pytest.approx((1, 3, -2))
    y_up = {"up": [0, 1, 0], "front": [0, 0, -1]}
    stages = {"paths": {".glb": ["val/*/*.basis.glb"]}, "default_attributes": y_up}
    (tmp_path / "x.scene_dataset_config.json").write_text(json.dumps({"stages": stages}))
    assert stage_rotation(mesh) @ (1, 2, 3) == pytest.approx((1, 2, 3))
    mesh.with_suffix(".stage_config.json").write_text('{"up": [1, 0, 0]}')
    assert stage_rotation(mesh) @ (1, 2, 3) == pytest.approx((-2, 1, 3))
