"""Furniture of every height, from rugs to hanging cupboards, and where it stands in a room."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import shapely
from shapely import affinity, box

Uniform = Callable[[float, float], float]
PLACING_ATTEMPTS = 8


class Part(NamedTuple):
    """A prism. A piece is drawn around x = 0, with its back towards negative z."""

    plan: shapely.Geometry
    bottom: float
    top: float


def _slab(width: float, depth: float) -> shapely.Polygon:
    return box(-width / 2, 0, width / 2, depth)


def _disc(radius: float) -> shapely.Polygon:
    return shapely.Point(0, 0).buffer(radius, quad_segs=2)


def _on_legs(width: float, depth: float, height: float) -> list[Part]:
    corners = shapely.get_coordinates(_slab(width, depth).buffer(-0.05))[:4]
    legs = shapely.MultiPoint(corners).buffer(0.025, cap_style="square")
    return [Part(_slab(width, depth), height - 0.05, height), Part(legs, 0, height - 0.05)]


def _table(between: Uniform) -> list[Part]:
    return _on_legs(between(0.7, 2.0), between(0.5, 1.0), between(0.35, 1.0))


def _round_table(between: Uniform) -> list[Part]:
    height = between(0.45, 1.1)
    return [
        Part(_disc(between(0.3, 0.65)), height - 0.05, height),
        Part(_disc(0.06), 0, height - 0.05),
    ]


def _chair(between: Uniform) -> list[Part]:
    side = between(0.4, 0.55)
    return [*_on_legs(side, side, 0.47), Part(_slab(side, 0.05), 0.47, between(0.75, 1.1))]


def _sofa(between: Uniform) -> list[Part]:
    width, depth = between(0.8, 2.6), between(0.75, 1.0)
    arms = _slab(width, depth) - box(0.15 - width / 2, 0.22, width / 2 - 0.15, depth)
    return [Part(_slab(width, depth), 0, 0.42), Part(arms, 0.42, between(0.65, 0.95))]


def _bed(between: Uniform) -> list[Part]:
    width, height = between(0.9, 1.8), between(0.42, 0.65)
    return [Part(_slab(width, 2.0), 0, height), Part(_slab(width, 0.08), height, between(0.8, 1.3))]


def _cupboard(between: Uniform) -> list[Part]:
    return [Part(_slab(between(0.5, 2.4), between(0.35, 0.7)), 0, between(0.5, 2.2))]


def _shelves(between: Uniform) -> list[Part]:
    width, depth, height = between(0.6, 1.8), between(0.25, 0.45), between(1.0, 2.1)
    inside = box(0.03 - width / 2, 0.03, width / 2 - 0.03, depth)
    boards = [Part(inside, level - 0.03, level) for level in np.arange(height, 0.1, -0.45)]
    return [Part(_slab(width, depth) - inside, 0, height), *boards]


def _crate(between: Uniform) -> list[Part]:
    return [Part(_slab(between(0.25, 0.8), between(0.25, 0.8)), 0, between(0.15, 0.7))]


def _lamp(between: Uniform) -> list[Part]:
    height = between(0.8, 1.9)
    return [
        Part(_disc(between(0.03, 0.15)), 0, height - 0.3),
        Part(_disc(between(0.15, 0.3)), height - 0.3, height),
    ]


def _hanging_cupboard(between: Uniform) -> list[Part]:
    bottom = between(1.0, 1.8)
    return [Part(_slab(between(0.6, 1.8), between(0.05, 0.4)), bottom, bottom + 0.55)]


def _rug(between: Uniform) -> list[Part]:
    return [Part(_slab(between(0.8, 2.0), between(0.6, 1.5)), 0, 0.015)]


# Each kind, and the chance that it stands against a wall.
_KINDS: list[tuple[Callable[[Uniform], list[Part]], float]] = [
    (_table, 0.35),
    (_table, 0.35),
    (_round_table, 0.2),
    (_chair, 0.3),
    (_chair, 0.3),
    (_sofa, 0.6),
    (_bed, 0.9),
    (_cupboard, 0.85),
    (_cupboard, 0.85),
    (_shelves, 0.85),
    (_crate, 0.4),
    (_lamp, 0.5),
    (_hanging_cupboard, 1.0),
    (_rug, 0.0),
]


def furnish(
    floor: shapely.Polygon, keep_clear: shapely.Geometry, random: np.random.Generator
) -> Iterator[list[Part]]:
    """Pieces for a rectangular floor, none of them overlapping another or `keep_clear`."""
    taken = [keep_clear]
    for _ in range(round(floor.area * random.uniform(0.2, 0.5))):
        make, wall_chance = _KINDS[random.integers(len(_KINDS))]
        parts = make(random.uniform)
        outline = shapely.GeometryCollection([part.plan for part in parts]).convex_hull
        at_wall = random.random() < wall_chance
        for _ in range(PLACING_ATTEMPTS):
            pose = _against_wall(floor, outline, random) if at_wall else _anywhere(floor, random)
            placed = affinity.affine_transform(outline, pose)
            if floor.contains(placed) and not shapely.intersects(placed, taken).any():
                taken.append(placed)
                yield [
                    part._replace(plan=affinity.affine_transform(part.plan, pose)) for part in parts
                ]
                break


def _pose(angle: float, x: float, z: float) -> list[float]:
    return [np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle), x, z]


def _anywhere(floor: shapely.Polygon, random: np.random.Generator) -> list[float]:
    angle = (
        random.uniform(0, 2 * np.pi) if random.random() < 0.6 else random.integers(4) * np.pi / 2
    )
    return _pose(angle, *random.uniform(floor.bounds[:2], floor.bounds[2:]))


def _against_wall(
    floor: shapely.Polygon, outline: shapely.Geometry, random: np.random.Generator
) -> list[float]:
    corners = shapely.get_coordinates(shapely.orient_polygons(floor))
    start, end = corners[random.integers(4) :][:2]
    angle = np.arctan2(*(end - start)[::-1])
    inwards = np.array([-np.sin(angle), np.cos(angle)])
    return _pose(
        angle, *(start + (end - start) * random.random() + inwards * (0.01 - outline.bounds[1]))
    )
