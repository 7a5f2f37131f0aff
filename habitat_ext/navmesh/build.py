"""Build a navmesh for any mesh and agent size: cells, outlines, then convex polygons."""

from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray

from habitat_ext.errors import DataError
from habitat_ext.navmesh.mesh import (
    MAX_CORNERS,
    WALL,
    NavMesh,
    NavMeshSettings,
    assemble,
    components,
)
from habitat_ext.navmesh.outlines import trace_regions
from habitat_ext.navmesh.voxels import Cells, standable_cells

Corner = tuple[int, int, int]  # x, z and the vertex's number


def build_navmesh(triangles: NDArray[np.float32], settings: NavMeshSettings) -> NavMesh:
    """`triangles` is (count, 3 corners, xyz), with y up."""
    cells, origin = standable_cells(triangles, settings)
    cells = _without_small_islands(cells, settings.min_island_cells**2)
    if not len(cells.links):
        raise DataError(
            f"it has no floor for an agent of radius {settings.agent_radius} m and height "
            f"{settings.agent_height} m. Is its unit the metre, and its up axis right?"
        )
    vertices, outlines = trace_regions(cells)
    polygons = [polygon for outline in outlines for polygon in _convex_pieces(outline)]
    owner = {edge: index for index, polygon in enumerate(polygons) for edge in _edges(polygon)}

    corner_ids = np.zeros((len(polygons), MAX_CORNERS), int)
    neighbours = np.full_like(corner_ids, WALL)
    for index, polygon in enumerate(polygons):
        corner_ids[index, : len(polygon)] = [vertex for _, _, vertex in polygon]
        neighbours[index, : len(polygon)] = [owner.get((b, a), WALL) for a, b in _edges(polygon)]
    sides = np.array([len(polygon) for polygon in polygons])
    cell = settings.cell
    corners = origin + vertices[corner_ids].astype(np.float32) * cell
    fans = corners[:, [(0, i, i + 1) for i in range(1, MAX_CORNERS - 1)]]
    used = np.arange(MAX_CORNERS - 2) < sides[:, None] - 2
    return assemble(corners, sides, neighbours, fans[used], sides - 2, settings.max_climb)


def _without_small_islands(cells: Cells, least: float) -> Cells:
    cell, side = np.nonzero(cells.links >= 0)
    islands = components(len(cells.links), cell, cells.links[cell, side])
    return cells.keep(np.bincount(islands)[islands] >= least)


def _edges(polygon: list[Corner]) -> Iterator[tuple[Corner, Corner]]:
    return zip(polygon, polygon[1:] + polygon[:1], strict=True)


def _turn(a: Corner, b: Corner, c: Corner) -> int:
    return (c[0] - a[0]) * (b[1] - a[1]) - (b[0] - a[0]) * (c[1] - a[1])


def _convex_pieces(outline: shapely.Polygon) -> list[list[Corner]]:
    """Triangulate, then remove the longest inner edges for as long as the pieces stay convex."""
    mesh = shapely.constrained_delaunay_triangles(outline)
    points = shapely.get_coordinates(mesh, include_z=True).astype(int).reshape(-1, 4, 3)
    triangles = [[(x, z, vertex) for x, z, vertex in ring[:3]] for ring in points.tolist()]
    pieces = {i: piece if _turn(*piece) > 0 else piece[::-1] for i, piece in enumerate(triangles)}
    owner = {edge: index for index, piece in pieces.items() for edge in _edges(piece)}
    inner = [(a, b) for a, b in owner if a < b and (b, a) in owner]
    for a, b in sorted(inner, key=lambda e: -((e[0][0] - e[1][0]) ** 2 + (e[0][1] - e[1][1]) ** 2)):
        kept, absorbed = owner[a, b], owner[b, a]
        merged = _starting_at(pieces[kept], b)[:-1] + _starting_at(pieces[absorbed], a)[:-1]
        if len(merged) <= MAX_CORNERS and all(
            _turn(merged[i - 2], merged[i - 1], merged[i]) > 0 for i in range(len(merged))
        ):
            del pieces[absorbed]
            pieces[kept] = merged
            owner.update(dict.fromkeys(_edges(merged), kept))
    return list(pieces.values())


def _starting_at(polygon: list[Corner], corner: Corner) -> list[Corner]:
    index = polygon.index(corner)
    return polygon[index:] + polygon[:index]
