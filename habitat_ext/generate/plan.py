"""The plan of one storey: rectangular rooms, perhaps a corridor, and the doors between them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet
from shapely.ops import substring

NARROWEST_ROOM = 2.3
DOOR_MARGIN = 0.15
NARROWEST_DOOR = 0.75
EXTRA_DOOR_CHANCE = 0.3  # these close loops; rooms without one are dead ends

Rectangle = tuple[float, float, float, float]  # least x, least z, greatest x, greatest z


@dataclass(frozen=True)
class Storey:
    rooms: list[shapely.Polygon]
    passages: list[shapely.Polygon]  # the corridor and the landing, which stay unfurnished
    doors: list[shapely.LineString]


def plan_storey(
    width: float, depth: float, landing: Rectangle | None, random: np.random.Generator
) -> Storey:
    blocks: list[Rectangle] = [(0, 0, width, depth)]
    passages = [landing] if landing else []
    if random.random() < 0.65:
        breadth = random.uniform(1.1, 1.7)
        near = random.uniform(NARROWEST_ROOM, depth - NARROWEST_ROOM - breadth)
        end = width - random.uniform(2.8, 4.5) if random.random() < 0.6 else width
        passages.append((0, near, end, near + breadth))
        blocks = [(0, 0, end, near), (0, near + breadth, end, depth)]
        blocks += [(end, 0, width, depth)] if end < width else []
    rooms = [shapely.box(*room) for block in blocks for room in _divide(block, random)]
    halls = [shapely.box(*passage) for passage in passages]
    return Storey(rooms, halls, _doors(halls + rooms, len(halls), random))


def _divide(block: Rectangle, random: np.random.Generator) -> list[Rectangle]:
    x0, z0, x1, z1 = block
    longest = max(x1 - x0, z1 - z0)
    if longest < random.uniform(2 * NARROWEST_ROOM, 8.0):
        return [block]
    cut = random.uniform(NARROWEST_ROOM, longest - NARROWEST_ROOM)
    if x1 - x0 == longest:
        return _divide((x0, z0, x0 + cut, z1), random) + _divide((x0 + cut, z0, x1, z1), random)
    return _divide((x0, z0, x1, z0 + cut), random) + _divide((x0, z0 + cut, x1, z1), random)


def _doors(
    spaces: list[shapely.Polygon], passages: int, random: np.random.Generator
) -> list[shapely.LineString]:
    """A spanning tree that favours the passages, which come first in `spaces`, and a few more."""
    walls = {
        (first, second): wall
        for first, second in combinations(range(len(spaces)), 2)
        if (wall := spaces[first] & spaces[second]).length >= NARROWEST_DOOR + 2 * DOOR_MARGIN
    }
    joined = DisjointSet(range(len(spaces)))
    doors = []
    for pair in sorted(walls, key=lambda pair: random.random() - 0.7 * (pair[0] < passages)):
        if joined.merge(*pair) or random.random() < EXTRA_DOOR_CHANCE:
            room = walls[pair].length - 2 * DOOR_MARGIN
            is_archway = random.random() < 0.25
            span = min(
                room,
                random.uniform(1.3, 2.6) if is_archway else random.uniform(NARROWEST_DOOR, 1.1),
            )
            start = DOOR_MARGIN + random.uniform(0, room - span)
            doors.append(substring(walls[pair], start, start + span))
    return doors
