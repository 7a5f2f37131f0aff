"""Habitat's `.navmesh` files: a header, the build settings (version 2) and one Detour tile."""

from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from habitat_ext.errors import DataError
from habitat_ext.navmesh.mesh import MAX_CORNERS, WALL, NavMesh, NavMeshSettings, assemble

MAX_COORDINATE = 1e5
MAX_INDEX = 0x7FFF  # the top bit of a neighbour marks a link to another tile

_HEADER = np.dtype(
    [
        ("magic", "S4"),
        ("version", "<i4"),
        ("tiles", "<i4"),
        ("origin", "<f4", 3),
        ("tile_size", "<f4", 2),
        ("max_tiles", "<i4"),
        ("max_polygons", "<i4"),
    ]
)
_SETTINGS = np.dtype([("ours", "<f4", 7), ("meshing", "<f4", 6), ("switches", "u1", 4)])
# Habitat rebuilds a navmesh unless these equal its defaults, though they only steer its own mesher.
_HABITAT_MESHING = (20.0, 12.0, 1.3, 6.0, 6.0, 1.0)
_HABITAT_SWITCHES = (1, 1, 1, 0)
_TILE_PREFIX = np.dtype([("reference", "<u4"), ("size", "<i4")])
_TILE = np.dtype(
    [
        ("magic", "S4"),
        ("version", "<i4"),
        ("place", "<i4", 4),
        ("polygons", "<i4"),
        ("vertices", "<i4"),
        ("links", "<i4"),
        ("details", "<i4"),
        ("detail_vertices", "<i4"),
        ("detail_triangles", "<i4"),
        ("tree_nodes", "<i4"),
        ("jumps", "<i4"),
        ("first_jump", "<i4"),
        ("agent", "<f4", 3),  # height, radius, climb
        ("low", "<f4", 3),
        ("high", "<f4", 3),
        ("cells_per_metre", "<f4"),
    ]
)
_POLYGON = np.dtype(
    [
        ("first_link", "<u4"),
        ("vertices", "<u2", MAX_CORNERS),
        ("neighbours", "<u2", MAX_CORNERS),  # index + 1, or 0 at a wall
        ("flags", "<u2"),
        ("sides", "u1"),
        ("area", "u1"),
    ]
)
_DETAIL = np.dtype(
    [("first_vertex", "<u4"), ("first_triangle", "<u4"), ("vertices", "u1"), ("triangles", "u1")],
    align=True,
)
_LINK = np.dtype("V12")
_POINT = np.dtype(("<f4", 3))


class _Reader:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.offset = 0

    def take(self, dtype: DTypeLike, count: int = 1) -> NDArray[Any]:
        size = np.dtype(dtype).itemsize * int(count)
        _require(0 <= size <= len(self.content) - self.offset, "it is cut short")
        self.offset += size
        return np.frombuffer(self.content, dtype, count, self.offset - size)


def _require(condition: Any, problem: str) -> None:
    if not np.all(condition):
        raise DataError(problem)


def read_navmesh(path: Path) -> tuple[NavMesh, NavMeshSettings]:
    try:
        return decode_navmesh(path.read_bytes())
    except DataError as error:
        raise DataError(f"Cannot read the navmesh {path}: {error}.") from None


def decode_navmesh(content: bytes) -> tuple[NavMesh, NavMeshSettings]:
    """Check every index and coordinate on the way: the kernels trust them."""
    _require(content.startswith(b"TESM"), "it is not a Habitat navmesh")
    reader = _Reader(content)
    header = reader.take(_HEADER)[0]
    _require(header["version"] in (1, 2), f"version {header['version']} is not 1 or 2")
    _require(header["tiles"] == 1, f"it has {header['tiles']} tiles, where Habitat writes one")
    settings = NavMeshSettings()
    if header["version"] == 2:
        settings = NavMeshSettings(*(round(float(x), 6) for x in reader.take(_SETTINGS)[0]["ours"]))
    reader.take(_TILE_PREFIX)
    return _decode_tile(reader), settings


def _decode_tile(reader: _Reader) -> NavMesh:
    tile = reader.take(_TILE)[0]
    _require(tile["magic"] == b"VAND" and tile["version"] == 7, "its tile is not Detour version 7")
    _require(0 < tile["polygons"] == tile["details"], "it has no walkable polygons")
    vertices = reader.take(_POINT, tile["vertices"])
    polygons = reader.take(_POLYGON, tile["polygons"])
    reader.take(_LINK, tile["links"])
    details = reader.take(_DETAIL, tile["details"])
    detail_vertices = reader.take(_POINT, tile["detail_vertices"])
    detail_triangles = reader.take(np.dtype(("u1", 4)), tile["detail_triangles"])
    reader.take("V16", tile["tree_nodes"])

    points = np.concatenate([vertices, detail_vertices])
    sides = polygons["sides"].astype(int)
    used = np.arange(MAX_CORNERS) < sides[:, None]
    corner_ids = np.where(used, polygons["vertices"], 0)
    neighbours = np.where(used, polygons["neighbours"].astype(int) - 1, WALL)
    _require(abs(points) < MAX_COORDINATE, "a vertex is not a finite point within 100 km")
    _require(0 <= tile["agent"][2] < MAX_COORDINATE, "its climbing height is damaged")
    _require((sides >= 3) & (sides <= MAX_CORNERS), "a polygon has not 3 to 6 sides")
    _require(corner_ids < len(vertices), "a polygon names a vertex that does not exist")
    _require(neighbours < len(polygons), "a polygon names a neighbour that does not exist")

    counts = details["triangles"].astype(int)
    first = np.cumsum(counts) - counts
    _require(counts > 0, "a polygon has no height triangles")
    _require(counts.sum() == len(detail_triangles), "its height triangles are miscounted")
    _require(details["first_triangle"] == first, "its height triangles are out of order")
    owner = np.repeat(np.arange(len(polygons)), counts)[:, None]
    local = detail_triangles[:, :3].astype(int)
    # A height triangle counts through its polygon's corners, then through its extra vertices.
    point_ids = np.where(
        local < sides[owner],
        corner_ids[owner, np.minimum(local, MAX_CORNERS - 1)],
        len(vertices) + details["first_vertex"].astype(int)[owner] + local - sides[owner],
    )
    _require(point_ids < len(points), "a height triangle names a vertex that does not exist")
    corners = vertices[corner_ids]
    return assemble(corners, sides, neighbours, points[point_ids], counts, tile["agent"][2])


def encode_navmesh(navmesh: NavMesh, settings: NavMeshSettings) -> bytes:
    """Write version 2, for a navmesh whose height triangles fan out from each first corner."""
    count, sides = len(navmesh.polygons), navmesh.polygons["sides"]
    corners = navmesh.polygons["corners"].reshape(-1, 3)
    vertices, corner_ids = np.unique(corners, axis=0, return_inverse=True)
    if max(count, len(vertices) // 2) >= MAX_INDEX:
        raise DataError(f"A navmesh file holds fewer than {MAX_INDEX:,} polygons, not {count:,}.")

    polygons = np.zeros(count, _POLYGON)
    polygons["vertices"] = corner_ids.reshape(count, MAX_CORNERS)
    polygons["neighbours"] = navmesh.polygons["neighbours"] + 1
    polygons["flags"], polygons["sides"] = 1, sides
    details = np.zeros(count, _DETAIL)
    details["first_triangle"], details["triangles"] = navmesh.polygons["first_triangle"], sides - 2
    # The last number has two bits an edge, set where the edge lies on the polygon's outline.
    fans = [(0, i, i + 1, (i == 1) | 4 | (i == n - 2) << 4) for n in sides for i in range(1, n - 1)]

    tile = np.zeros((), _TILE)
    tile["magic"], tile["version"] = b"VAND", 7
    tile["polygons"] = tile["details"] = tile["first_jump"] = count
    tile["vertices"], tile["links"], tile["detail_triangles"] = (
        len(vertices),
        sides.sum(),
        len(fans),
    )
    tile["agent"] = settings.agent_height, settings.agent_radius, settings.max_climb
    tile["low"], tile["high"] = low, high = vertices.min(0), vertices.max(0)
    tile["cells_per_metre"] = 1 / settings.cell_size
    sections = tile, vertices, polygons, np.zeros(sides.sum(), _LINK), details, np.array(fans, "u1")
    body = b"".join(section.tobytes() for section in sections)

    preamble = (
        np.array((b"TESM", 2, 1, low, (high - low)[::2], 1, count), _HEADER),
        np.array((astuple(settings), _HABITAT_MESHING, _HABITAT_SWITCHES), _SETTINGS),
        np.array((1 << (count - 1).bit_length(), len(body)), _TILE_PREFIX),
    )
    return b"".join(section.tobytes() for section in preamble) + body
