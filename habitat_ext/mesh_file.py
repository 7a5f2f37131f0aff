"""Read a scene's mesh (glTF, GLB, PLY or OBJ) into plain triangles, with y up."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from habitat_ext.errors import DataError
from habitat_ext.mesh_check import ply_faces, reading, require_triangles
from habitat_ext.navmesh.file import MAX_COORDINATE

if TYPE_CHECKING:
    import trimesh

MESH_SUFFIXES = (".glb", ".gltf", ".ply", ".obj")


@dataclass(frozen=True)
class Mesh:
    """A pixel's colour is its texture times its tint."""

    triangles: NDArray[np.float32]  # (count, 3 corners, xyz)
    uvs: NDArray[np.float32]  # (count, 3 corners, 2), from the texture's top left
    tints: NDArray[np.uint8]  # (count, 3 corners, rgb)
    texture_ids: NDArray[np.int32]  # (count,)
    textures: list[Image.Image]


def read_mesh(path: Path, rotation: NDArray[Any]) -> Mesh:
    """`rotation` is the 3 x 3 matrix that takes the file's axes to Habitat's."""
    import trimesh  # slow to import, and not needed for a scene that is already prepared

    if path.suffix.lower() not in MESH_SUFFIXES:
        raise DataError(f"The scene {path} is none of {', '.join(MESH_SUFFIXES)}.")
    with reading(path):
        scene = trimesh.load_scene(path, process=False)
        placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
        parts = [(matrix, scene.geometry[name]) for matrix, name in placed]
        mesh = _join([part for part in parts if isinstance(part[1], trimesh.Trimesh)], rotation)
        if path.suffix.lower() == ".ply" and len(mesh.triangles) < ply_faces(path):
            raise DataError("it is cut short")
        return mesh


def _join(parts: list[tuple[NDArray[Any], trimesh.Trimesh]], rotation: NDArray[Any]) -> Mesh:
    require_triangles(sum(len(part.faces) for _, part in parts))
    textures = [Image.new("RGB", (1, 1), "white")]
    texture_ids = {id(None): 0}
    pieces = []
    for matrix, part in parts:
        vertices = (part.vertices @ matrix[:3, :3].T + matrix[:3, 3]) @ rotation.T
        mirrored = np.linalg.det(matrix[:3, :3]) < 0
        faces = np.asarray(part.faces)[:, :: -1 if mirrored else 1]
        image, uvs, tints = _appearance(part, faces)
        if id(image) not in texture_ids:
            texture_ids[id(image)] = len(textures)
            textures.append(image)
        ids = np.full(len(faces), texture_ids[id(image)], np.int32)
        pieces.append((np.asarray(vertices, np.float32)[faces], uvs, tints, ids))
    triangles, uvs, tints, ids = map(np.concatenate, zip(*pieces, strict=True))
    if not (abs(triangles) < MAX_COORDINATE).all():
        raise DataError("a vertex is not a finite point within 100 km")
    return Mesh(triangles, np.nan_to_num(uvs), tints, ids, textures)


def _appearance(
    part: trimesh.Trimesh, faces: NDArray[Any]
) -> tuple[Any, NDArray[Any], NDArray[Any]]:
    """A part's texture, if any, and each corner's place on it and tint."""
    visual: Any = part.visual
    image, uvs = None, np.zeros((len(faces), 3, 2), np.float32)
    tints = np.full((len(faces), 3, 3), 255, np.float32)
    if visual.kind == "vertex":
        tints[:] = visual.vertex_colors[faces, :3]
    elif visual.kind == "face":
        tints[:] = visual.face_colors[:, None, :3]
    elif visual.kind == "texture":
        material = visual.material
        material = material.to_pbr() if hasattr(material, "to_pbr") else material
        if material.baseColorFactor is not None:
            tints[:] = material.baseColorFactor[:3]
        if (colours := visual.vertex_attributes.get("color")) is not None:
            full = np.iinfo(colours.dtype).max if colours.dtype.kind in "iu" else 1.0
            tints *= colours[faces, :3] / full
        if material.baseColorTexture is not None and visual.uv is not None:
            image = material.baseColorTexture
            uvs[:] = (visual.uv * (1, -1) + (0, 1))[faces]
    return image, uvs, tints.clip(0, 255).round().astype(np.uint8)
