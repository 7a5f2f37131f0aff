"""Refuse to draw a scene in the wrong colours: trimesh skips textures that it cannot read."""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from habitat_ext.errors import DataError
from habitat_ext.json_file import read_json, read_start

_BASIS = {"GOOGLE_texture_basis", "KHR_texture_basisu"}


def require_textures(path: Path) -> None:
    if path.suffix.lower() == ".obj":
        needed = _named(path, "mtllib")
        needed += [image for file in needed if file.is_file() for image in _named(file, "map_Kd")]
    elif path.suffix.lower() == ".ply":
        needed = _named(path, "comment TextureFile")
    else:
        document = _gltf_document(path)
        if _BASIS & set(document.get("extensionsUsed", ())):
            raise DataError(
                f"The textures of {path} are Basis-compressed, which the built-in simulator cannot "
                "decode. Use --backend habitat, or depth alone with --task.sensors depth."
            )
        uris = [image.get("uri", "data:") for image in document.get("images", ())]
        needed = [path.parent / unquote(uri) for uri in uris if not uri.startswith("data:")]
    if missing := [str(file) for file in needed if not file.is_file()]:
        raise DataError(f"The scene {path} needs files that are missing: {', '.join(missing)}.")


def _named(path: Path, keyword: str) -> list[Path]:
    """The files that lines at the head of a text file name."""
    names = re.findall(rf"(?m)^[ \t]*{keyword} +(.*\S)".encode(), read_start(path, 1 << 20))
    return [path.parent / os.fsdecode(name) for name in names]


def _gltf_document(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".gltf":
        return read_json(path)
    length = int.from_bytes(read_start(path, 16)[12:], "little")
    try:
        return json.loads(read_start(path, 20 + length)[20:])
    except ValueError:
        return {}  # reading the mesh says what is wrong with it
