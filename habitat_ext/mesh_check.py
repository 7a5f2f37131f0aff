"""Check a mesh by its headers: its size, and its textures, which trimesh skips if it must."""

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from PIL import Image

from habitat_ext.errors import DataError
from habitat_ext.json_file import MAX_JSON_BYTES, read_json, read_start

MAX_MESH_BYTES, MAX_TRIANGLES, MAX_TEXTURE_PIXELS = 2**32, 50_000_000, 16_384**2
_BASIS = {"GOOGLE_texture_basis", "KHR_texture_basisu"}
_HEAD = 1 << 20  # bytes

if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit is below a large scan's textures
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_TEXTURE_PIXELS)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """trimesh and Pillow report a damaged file with errors of any kind."""
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, DataError) else f"it is damaged ({error!r})"
        raise DataError(f"Cannot read the scene {path}: {cause.rstrip('.')}.") from None


def require_triangles(count: int) -> None:
    if not 0 < count <= MAX_TRIANGLES:
        raise DataError(f"it has {count:,} triangles, and 1 to {MAX_TRIANGLES:,} are supported")


def ply_faces(path: Path) -> int:
    faces = re.search(rb"element face +(\d+)", read_start(path, _HEAD))
    return int(faces[1]) if faces else 0


def require_size(path: Path) -> None:
    if path.stat().st_size > MAX_MESH_BYTES:
        raise DataError("it is larger than 4 GiB")
    if path.suffix.lower() == ".ply":
        require_triangles(ply_faces(path))
    elif path.suffix.lower() in (".glb", ".gltf"):
        document = _gltf_document(path)
        parts = [part for mesh in document.get("meshes", ()) for part in mesh["primitives"]]
        corners = [part.get("indices", part["attributes"]["POSITION"]) for part in parts]
        require_triangles(sum(document["accessors"][each]["count"] for each in corners) // 3)


def require_textures(path: Path) -> None:
    embedded: list[io.BytesIO] = []
    if path.suffix.lower() == ".obj":
        libraries = _named(path, "mtllib")
        _require_files(libraries)
        files = [image for library in libraries for image in _named(library, "map_Kd")]
    elif path.suffix.lower() == ".ply":
        files = _named(path, "comment TextureFile")
    else:
        files, embedded = _gltf_textures(path)
    _require_files(files)
    sources: list[Path | io.BytesIO] = [*files, *embedded]
    for source in sources:
        try:
            with Image.open(source) as image:
                width, height = image.size
        except OSError, Image.DecompressionBombError:
            width = height = 0
        if not 0 < width * height <= MAX_TEXTURE_PIXELS:
            raise DataError("a texture is damaged, unknown to Pillow, or over 16,384 x 16,384")


def _require_files(files: list[Path]) -> None:
    if missing := [str(file) for file in files if not file.is_file()]:
        raise DataError(f"it needs files that are missing: {', '.join(missing)}")


def _named(path: Path, keyword: str) -> list[Path]:
    """The files that lines at the head of a text file name."""
    names = re.findall(rf"(?m)^[ \t]*{keyword} +(.*\S)".encode(), read_start(path, _HEAD))
    return [path.parent / os.fsdecode(name) for name in names]


def _gltf_textures(path: Path) -> tuple[list[Path], list[io.BytesIO]]:
    """The base colours' files, and those that lie within a GLB."""
    document, files, embedded = _gltf_document(path), [], []
    if _BASIS & set(document.get("extensionsUsed", ())):
        raise DataError(
            "its textures are Basis-compressed, which the built-in simulator cannot decode. "
            "Use --backend habitat, or depth alone with --task.sensors depth"
        )
    surfaces = [each.get("pbrMetallicRoughness", {}) for each in document.get("materials", ())]
    for index in {each.get("baseColorTexture", {}).get("index") for each in surfaces} - {None}:
        source = document["textures"][index].get("source")
        image = {} if source is None else document["images"][source]
        if not image.get("uri", "data:").startswith("data:"):
            files.append(path.parent / unquote(image["uri"]))
        elif "bufferView" in image and path.suffix.lower() == ".glb":
            view = document["bufferViews"][image["bufferView"]]
            with path.open("rb") as file:
                file.seek(_glb_json_end(path) + 8 + view.get("byteOffset", 0))
                embedded.append(io.BytesIO(file.read(view["byteLength"])))
    return files, embedded


def _glb_json_end(path: Path) -> int:
    head = read_start(path, 16)
    if not head.startswith(b"glTF"):
        raise DataError("it is not a GLB file")
    if int.from_bytes(head[8:12], "little") > path.stat().st_size:
        raise DataError("it is cut short")
    return 20 + min(int.from_bytes(head[12:], "little"), MAX_JSON_BYTES)


def _gltf_document(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".gltf":
        return read_json(path)
    return json.loads(read_start(path, _glb_json_end(path))[20:])
