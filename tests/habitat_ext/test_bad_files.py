import gzip
import io
import json
import struct
import zlib

import numpy as np
import pytest
import trimesh
from PIL import Image

from habitat_ext.episodes import read_episode_set
from habitat_ext.errors import DataError
from tests.support.drawing import draw, write_poster
from tests.support.rooms import room, write_room

POSE = 0, 0, 0, 0


@pytest.mark.parametrize("name", ["poster.glb", "poster.gltf", "poster.ply", "poster.obj"])
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", bytes(range(256)) * 9])
def test_an_empty_or_foreign_mesh_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=name):
        draw(tmp_path / name, POSE)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{"file_type": "glb"}, {}, {"encoding": "ascii"}])
def test_a_mesh_that_is_cut_short_is_refused(tmp_path, options):
    path = tmp_path / f"room.{options.get('file_type', 'ply')}"
    content = room().export(**{"file_type": "ply"} | options)
    for length in range(1, len(content) - 3, 7):
        path.write_bytes(content[:length])
        with pytest.raises(DataError, match="room"):
            draw(path, POSE)


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_mesh_is_refused_or_safe_to_draw(tmp_path):
    random, refused = np.random.default_rng(0), 0
    content = np.frombuffer(write_poster(path := tmp_path / "poster.glb").read_bytes(), np.uint8)
    for _ in range(200):
        damaged = content.copy()
        damaged[random.integers(len(content))] = random.choice(list(b"019-\x00\x7f\xff"))
        path.write_bytes(damaged.tobytes())
        try:
            assert np.isfinite(draw(path, POSE, resolution=8)["depth"]).all()
        except DataError:
            refused += 1
    assert 50 < refused < 200


@pytest.mark.parametrize(("old", "new"), [(b"\x89PNG", b"\x89PNX"), (b"IDATx", b"IDATy")])
def test_a_damaged_texture_is_not_drawn_as_none(tmp_path, old, new):
    poster = write_poster(tmp_path / "poster.glb")
    poster.write_bytes(poster.read_bytes().replace(old, new))
    with pytest.raises(DataError, match="damaged"):
        draw(poster, POSE)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("side", [17_000, 60_000])
def test_a_huge_texture_is_refused_by_its_header(tmp_path, side):
    poster, png = write_poster(tmp_path / "poster.obj"), io.BytesIO()
    Image.new("RGB", (1, 1)).save(png, "png")
    header = b"IHDR" + struct.pack(">II", side, side) + png.getvalue()[24:29]
    png.getbuffer()[12:33] = header + struct.pack(">I", zlib.crc32(header))
    next(tmp_path.glob("*.png")).write_bytes(png.getvalue())
    with pytest.raises(DataError, match="16,384"):
        draw(poster, POSE)


def test_too_many_triangles_or_bytes_are_refused_before_they_are_read(tmp_path, monkeypatch):
    ply, gltf, obj = (write_poster(tmp_path / f"a.{kind}") for kind in ("ply", "gltf", "obj"))
    ply.write_bytes(ply.read_bytes().replace(b"face 2", b"face 60000000"))
    document = json.loads(gltf.read_text())
    document["accessors"][0]["count"] = 180_000_000
    gltf.write_text(json.dumps(document))
    with obj.open("ab") as file:
        file.truncate(2**32 + 1)
    monkeypatch.delattr(trimesh, "load_scene")
    for path, message in (ply, "60,000,000"), (gltf, "60,000,000"), (obj, "4 GiB"):
        with pytest.raises(DataError, match=message):
            draw(path, POSE, sensors=("depth",))


def test_episodes_are_read_whether_or_not_their_name_tells_of_gzip(tmp_path):
    packed = write_room(tmp_path, [(0, 0.2, 4)])["episodes"].read_bytes()
    for name, content in ("a.json", packed), ("b.json.gz", gzip.decompress(packed)):
        (tmp_path / name).write_bytes(content)
        assert len(read_episode_set(tmp_path / name, tmp_path, None).of_scene("room")) == 1
    for length in range(len(packed)):
        (tmp_path / "cut.json.gz").write_bytes(packed[:length])
        with pytest.raises(DataError, match="cut"):
            read_episode_set(tmp_path / "cut.json.gz", tmp_path, None)
