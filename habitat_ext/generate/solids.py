"""A mesh made of upright prisms, and its GLB file. Plans lie in (x, z); y is up."""

from collections import defaultdict
from typing import Any

import numpy as np
import shapely
import trimesh
from numpy.typing import NDArray
from PIL import Image

TEXTURE_METRES = 1.5


class Solids:
    def __init__(self, textures: list[Image.Image]) -> None:
        self.textures = textures
        self._faces: dict[int, list[NDArray[Any]]] = defaultdict(list)

    def add_prism(self, plan: shapely.Geometry, bottom: float, top: float, texture: int) -> None:
        self.add_level(plan, top, texture, facing_up=True)
        self.add_level(plan, bottom, texture, facing_up=False)
        rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(plan)))
        points, ring = shapely.get_coordinates(rings, return_index=True)
        same_ring = ring[:-1] == ring[1:]
        starts, ends = points[:-1][same_ring], points[1:][same_ring]
        quads = np.stack(
            [_raise(starts, bottom), _raise(starts, top), _raise(ends, top), _raise(ends, bottom)],
            1,
        )
        self._faces[texture].append(quads[:, [(0, 1, 2), (0, 2, 3)]].reshape(-1, 3, 3))

    def add_level(
        self, plan: shapely.Geometry, height: float, texture: int, facing_up: bool
    ) -> None:
        pieces = shapely.orient_polygons(
            shapely.constrained_delaunay_triangles(plan), exterior_cw=facing_up
        )
        self._faces[texture].append(
            _raise(shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3], height)
        )

    def triangles(self) -> NDArray[np.float32]:
        return np.concatenate(
            [part for parts in self._faces.values() for part in parts], dtype=np.float32
        )

    def to_glb(self) -> bytes:
        """With z up, as Habitat takes a GLB to be."""
        scene = trimesh.Scene()
        for texture, parts in sorted(self._faces.items()):
            x, y, z = np.concatenate(parts).reshape(-1, 3).T
            material = trimesh.visual.material.PBRMaterial(
                baseColorTexture=self.textures[texture], metallicFactor=0.0
            )
            visual = trimesh.visual.TextureVisuals(_project(np.concatenate(parts)), material)
            faces = np.arange(len(x)).reshape(-1, 3)
            scene.add_geometry(
                trimesh.Trimesh(np.column_stack([x, -z, y]), faces, visual=visual, process=False)
            )
        return trimesh.exchange.gltf.export_glb(scene)


def _raise(points: NDArray[Any], height: float) -> NDArray[Any]:
    return np.insert(points, 1, height, axis=-1)


def _project(triangles: NDArray[Any]) -> NDArray[Any]:
    """Texture coordinates: each face's position as seen along the axis nearest its normal."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    axes = np.array([(2, 1), (0, 2), (0, 1)])[abs(normals).argmax(1)]
    return np.take_along_axis(triangles, axes[:, None], 2).reshape(-1, 2) / TEXTURE_METRES
