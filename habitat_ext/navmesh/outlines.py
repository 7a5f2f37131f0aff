"""Group standable cells into nearly level regions, and trace outlines that fit each other."""

from collections import defaultdict
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from habitat_ext.navmesh.mesh import components
from habitat_ext.navmesh.voxels import Cells

TOLERANCES = (1.3, 0.8, 0.5, 0.0)  # in cells; the first is Habitat's
# A cell's corners as (x, z). Its edge towards STEPS[i] runs from corner i to corner i + 1.
_CORNERS = np.array([(1, 0), (1, 1), (0, 1), (0, 0)])

Chain = tuple[int, ...]  # vertices along a boundary, from one junction to the next
Ring = list[tuple[Chain, bool]]  # chains, and whether the ring runs against each


def trace_regions(cells: Cells) -> tuple[NDArray[np.int32], list[shapely.Polygon]]:
    """Returns the grid's vertices as (x, y, z), and outlines through points (x, z, vertex)."""
    regions = _level_regions(cells)
    corners, vertices = _shared_corners(cells)
    cell, side = np.nonzero((cells.links < 0) | (regions[cells.links] != regions[:, None]))
    edges = np.stack([corners[cell, side], corners[cell, (side + 1) % 4]], 1)
    distinct = np.unique(np.sort(edges, 1), axis=0)
    is_junction = np.bincount(distinct.ravel(), minlength=len(vertices)) != 2
    points = np.column_stack([vertices[:, ::2], np.arange(len(vertices))]).astype(float)

    order = np.argsort(regions[cell], kind="stable")
    borders = shapely.multilinestrings(
        shapely.linestrings(points[edges[order]]), indices=regions[cell][order]
    )
    shapes = [
        [_split_ring(ring, is_junction) for ring in shapely.get_rings(area)]
        for area in shapely.get_parts(shapely.build_area(borders))
    ]
    return vertices, _simplify(shapes, points)


def _level_regions(cells: Cells) -> NDArray[np.int32]:
    """Connected cells within one level of a common height. Such a region cannot overlap itself."""
    heights = cells.places[:, 1] + 1
    bands = np.zeros(heights.max() + 2, int)
    for height in np.argsort(-np.bincount(heights), kind="stable"):
        if height and not bands[height]:
            nearby = bands[height - 1 : height + 2]
            nearby[nearby == 0] = height
    cell, side = np.nonzero(cells.links >= 0)
    other = cells.links[cell, side]
    same = bands[heights[cell]] == bands[heights[other]]
    return components(len(heights), cell[same], other[same])


def _shared_corners(cells: Cells) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Number the corners so that linked cells share theirs; each is as high as its highest cell."""
    cell, side = np.nonzero(cells.links[:, :2] >= 0)
    other = cells.links[cell, side]
    ours = np.concatenate([4 * cell + side, 4 * cell + side + 1])
    theirs = np.concatenate([4 * other + (side + 3) % 4, 4 * other + side + 2])
    corners = components(4 * len(cells.links), ours, theirs).reshape(-1, 4)
    vertices = np.zeros((corners.max() + 1, 3), np.int32)
    vertices[corners, ::2] = cells.places[:, None, ::2] + _CORNERS
    np.maximum.at(vertices[:, 1], corners.ravel(), cells.places[:, 1].repeat(4))
    return corners, vertices


def _split_ring(ring: shapely.LinearRing, is_junction: NDArray[np.bool_]) -> Ring:
    """Cut a ring into chains that the regions on both sides of it will name alike."""
    ids = shapely.get_coordinates(ring, include_z=True)[:-1, 2].astype(int)
    cuts = np.flatnonzero(is_junction[ids]).tolist() or [int(ids.argmin())]
    twice = ids.tolist() * 2
    chains = [
        tuple(twice[start : end + 1])
        for start, end in zip(cuts, [*cuts[1:], cuts[0] + len(ids)], strict=True)
    ]
    return [(min(chain, chain[::-1]), chain[::-1] < chain) for chain in chains]


def _simplify(shapes: list[list[Ring]], points: NDArray[Any]) -> list[shapely.Polygon]:
    """Straighten every chain once. Where that tangles an outline, straighten its chains less."""
    attempts: dict[Chain, int] = defaultdict(int)

    def straighten(chain: Chain, backwards: bool) -> NDArray[Any]:
        line = shapely.linestrings(points[list(chain)])
        kept = shapely.simplify(line, TOLERANCES[attempts[chain]])
        return shapely.get_coordinates(kept, include_z=True)[:: -1 if backwards else 1][:-1]

    def outline(shape: list[Ring]) -> shapely.Polygon | None:
        rings = [np.concatenate([straighten(*part) for part in ring]) for ring in shape]
        if min(map(len, rings)) < 3:
            return None
        polygon = shapely.Polygon(rings[0], rings[1:])
        return polygon if polygon.is_valid else None

    while True:
        outlines = [outline(shape) for shape in shapes]
        tangled = [shape for shape, found in zip(shapes, outlines, strict=True) if found is None]
        chains = {chain for shape in tangled for ring in shape for chain, _ in ring}
        to_retry = [chain for chain in chains if attempts[chain] < len(TOLERANCES) - 1]
        if not to_retry:
            return [found for found in outlines if found is not None]
        for chain in to_retry:
            attempts[chain] += 1
