"""A mesh laid out for drawing: a tree over its triangles, their surfaces, and mipmaps."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from habitat_ext.mesh_file import Mesh
from habitat_ext.render.lanes import WIDTH
from habitat_ext.render.tree import NODE, build_tree

# Textures are scaled down until each, and all of a scene's together, are within these limits.
MAX_TEXTURE_SIDE, MAX_TEXELS = 2048, 2**27

SURFACE = np.dtype(
    [("uv", "f4", (2, 3)), ("tint", "u1", (3, 3)), ("tinted", "?"), ("texture", "i4")], align=True
)
# Sides are powers of two. The levels lie one after another, each a quarter of the one before.
TEXTURE = np.dtype([("start", "i4"), ("log_width", "i4"), ("log_height", "i4"), ("size", "i4")])


class Model(NamedTuple):
    nodes: NDArray[np.void]
    leaves: NDArray[np.float32]  # (leaf, corner, xyz, triangle)
    surfaces: NDArray[np.void]  # one for each triangle, in the leaves' order
    textures: NDArray[np.void]
    texels: NDArray[np.int32]  # red in the lowest byte


def build_model(mesh: Mesh) -> Model:
    count = len(mesh.triangles)
    source = np.minimum(np.arange(math.ceil(count / WIDTH) * WIDTH), count - 1)
    triangles = mesh.triangles[source]
    triangles[count:] = triangles[-1, 0]  # padding without area
    nodes, order = build_tree(triangles)
    leaves = triangles[order].reshape(-1, WIDTH, 3, 3).transpose(0, 2, 3, 1)

    source = source[order]
    surfaces = np.zeros(len(source), SURFACE)
    surfaces["uv"] = mesh.uvs[source].transpose(0, 2, 1)
    surfaces["tint"] = mesh.tints[source].transpose(0, 2, 1)
    surfaces["tinted"] = (surfaces["tint"] != 255).any((1, 2))
    surfaces["texture"] = mesh.texture_ids[source]

    textures = np.zeros(len(mesh.textures), TEXTURE)
    texels, start = [], 0
    longest = _longest_side([image.size for image in mesh.textures])
    for index, image in enumerate(mesh.textures):
        logs = [round(math.log2(min(side, longest))) for side in image.size]
        texels.append(_mipmap(np.asarray(image.convert("RGBA")), *logs))
        image.close()  # or every texture would stay in memory at its full size
        textures[index] = start, *logs, len(texels[-1])
        start += len(texels[-1])
    return Model(nodes, np.ascontiguousarray(leaves), surfaces, textures, np.concatenate(texels))


def _longest_side(sizes: list[tuple[int, int]]) -> int:
    longest = MAX_TEXTURE_SIDE
    while sum(min(w, longest) * min(h, longest) for w, h in sizes) > MAX_TEXELS:
        longest //= 2
    return longest


def _mipmap(image: NDArray[np.uint8], log_width: int, log_height: int) -> NDArray[np.int32]:
    levels = [image]
    for level in range(min(log_width, log_height) + 1):
        sides = 1 << log_width - level, 1 << log_height - level
        levels.append(np.asarray(cv2.resize(levels[-1], sides, interpolation=cv2.INTER_AREA)))
    texels = np.concatenate([level.view(np.int32).ravel() for level in levels[1:]])
    # Padding to the sum of the whole series makes `size - (size >> 2 * level)` a level's offset.
    size = sum(1 << log for log in range(log_width + log_height, -1, -2))
    return np.pad(texels, (0, size - len(texels)))


_ALIGNMENT = 64
_SECTIONS = NODE, np.dtype(("f4", (3, 3, WIDTH))), SURFACE, TEXTURE, np.dtype(np.int32)


def encode_model(model: Model) -> bytes:
    """The lengths of the model's arrays, then the arrays, each padded to a cache line."""
    arrays = np.array([len(array) for array in model], np.int64), *model
    return b"".join(
        part for array in arrays for part in (array.data, bytes(-array.nbytes % _ALIGNMENT))
    )


def decode_model(content: NDArray[np.uint8]) -> Model:
    arrays, offset = [], _ALIGNMENT
    for dtype, length in zip(
        _SECTIONS, np.frombuffer(content, np.int64, len(_SECTIONS)), strict=True
    ):
        arrays.append(np.frombuffer(content, dtype, length, offset))
        offset += arrays[-1].nbytes + -arrays[-1].nbytes % _ALIGNMENT
    return Model(*arrays)
