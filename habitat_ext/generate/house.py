"""Raise a house from its plans: floors, walls, doors, windows, stairs and furniture."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import box

from habitat_ext.generate.furniture import furnish
from habitat_ext.generate.plan import Storey, plan_storey
from habitat_ext.generate.solids import Solids
from habitat_ext.generate.textures import random_texture

TEXTURES = 12
HALF_WALL = 0.06  # each room has its own half of a wall, in its own texture
DOOR_HEIGHT = 2.05
DOOR_CLEARANCE = 0.6
WINDOW = 0.9, 2.0  # sill and lintel
LANDING, STAIR_WIDTH, TREAD, HIGHEST_RISER = 2.2, 1.3, 0.28, 0.18
TWO_STOREY_CHANCE, CEILING_CHANCE = 0.25, 0.7


def build_house(random: np.random.Generator) -> Solids:
    builder = _Builder(
        Solids([random_texture(random) for _ in range(TEXTURES)]),
        random,
        room_height=random.uniform(2.4, 3.0),
        # The navmesh's grid starts at the slab's underside, so the camera's true height varies.
        slab=random.uniform(0.05, 0.25),
    )
    has_ceiling = random.random() < CEILING_CHANCE
    if random.random() < TWO_STOREY_CHANCE:
        builder.add_two_storeys(random.uniform(10.0, 12.0), random.uniform(6.5, 8.5), has_ceiling)
    else:
        storey = plan_storey(random.uniform(8.0, 15.0), random.uniform(6.5, 11.0), None, random)
        builder.add_storey(storey, 0.0, has_ceiling, shapely.Polygon())
    return builder.solids


@dataclass(frozen=True)
class _Builder:
    solids: Solids
    random: np.random.Generator
    room_height: float
    slab: float

    def texture(self) -> int:
        return int(self.random.integers(TEXTURES))

    def add_two_storeys(self, width: float, depth: float, has_ceiling: bool) -> None:
        """The stairs run along an outer wall, from one storey's landing to the other's."""
        rise = self.room_height + self.slab
        steps = math.ceil(rise / HIGHEST_RISER)
        foot = LANDING + self.random.uniform(0, width - 2 * LANDING - steps * TREAD)
        head = foot + steps * TREAD
        flight = box(foot, -STAIR_WIDTH, head, 0)
        way = box(foot - 0.1, HALF_WALL - STAIR_WIDTH, head + 0.1, -HALF_WALL)
        for level, landing in (0.0, foot - LANDING), (rise, head):
            storey = plan_storey(
                width, depth, (landing, -STAIR_WIDTH, landing + LANDING, 0), self.random
            )
            self.add_storey(storey, level, has_ceiling or level == 0, way)
        tread, wall = self.texture(), self.texture()
        for step in range(steps):
            plan = box(foot + step * TREAD, -STAIR_WIDTH, foot + (step + 1) * TREAD, 0)
            self.solids.add_prism(plan, -self.slab, rise * (step + 1) / steps, tread)
        top = rise + self.room_height
        self.solids.add_prism(flight - way, 0, top, wall)
        self.solids.add_prism(
            box(foot - HALF_WALL, -STAIR_WIDTH, foot, 0), self.room_height, top, wall
        )
        if has_ceiling:
            self.solids.add_level(flight, top, wall, facing_up=False)

    def add_storey(
        self, storey: Storey, level: float, has_ceiling: bool, stairway: shapely.Polygon
    ) -> None:
        top = level + self.room_height
        doors = shapely.union_all(
            [door.buffer(2 * HALF_WALL, cap_style="flat") for door in storey.doors]
        )
        windows = self._windows(storey)
        for space in storey.rooms + storey.passages:
            self.solids.add_prism(space, level - self.slab, level, self.texture())
            if has_ceiling:  # seen from below only, so that there is no roof to walk on
                self.solids.add_level(space, top, self.texture(), facing_up=False)
            walls, texture = space - _floor(space) - stairway, self.texture()
            self.solids.add_prism(walls - doors - windows, level, top, texture)
            self.solids.add_prism(walls & doors, level + DOOR_HEIGHT, top, texture)
            self.solids.add_prism(walls & windows, level, level + WINDOW[0], texture)
            self.solids.add_prism(walls & windows, level + WINDOW[1], top, texture)
        keep_clear = doors.buffer(DOOR_CLEARANCE, quad_segs=2)
        for room in storey.rooms:
            for piece in furnish(_floor(room), keep_clear, self.random):
                texture = self.texture()
                for part in piece:
                    self.solids.add_prism(part.plan, level + part.bottom, level + part.top, texture)

    def _windows(self, storey: Storey) -> shapely.Geometry:
        """Openings in the outer walls, except the one with the stairs."""
        _, _, width, depth = shapely.total_bounds(storey.rooms)
        outside = shapely.LineString([(0, 0), (0, depth), (width, depth), (width, 0)])
        places = self.random.random(self.random.integers(1, 6))
        centres = shapely.line_interpolate_point(outside, places, normalized=True)
        openings = outside & shapely.multipoints(centres).buffer(0.6, cap_style="square")
        return openings.buffer(2 * HALF_WALL, cap_style="flat")


def _floor(space: shapely.Polygon) -> shapely.Polygon:
    return space.buffer(-HALF_WALL, join_style="mitre")
