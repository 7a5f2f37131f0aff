"""What is around the agent: range scans and bumps, carried along with its motion.

The camera loses low furniture from view a metre before the body reaches it, and sees a quarter of
the circle. Obstacles are kept as the nearest point in each sector, as nearness and bearing.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from habitat_ext.agent.motion import cartesian
from habitat_ext.agent.scan import nearness

SECTORS = 72
_SECTOR_WIDTH = 2 * math.pi / SECTORS
_FARTHEST = 1e3


class Obstacles(NamedTuple):
    near: Tensor  # (count, points); 0 where there is none
    bearing: Tensor  # radians to the left

    @classmethod
    def at(cls, points: Tensor, present: Tensor) -> Obstacles:
        """`points` is (count, points, 2): metres ahead and to the left."""
        ahead, left = points.unbind(-1)
        return cls(nearness(ahead.hypot(left)) * present, left.atan2(ahead))

    @property
    def metres(self) -> Tensor:
        return 1 / self.near.clamp(min=1 / _FARTHEST) - 1

    def after(self, moved: Tensor, turned: Tensor) -> Obstacles:
        """As seen after a move and then a turn."""
        points = cartesian(self.metres, self.bearing) - moved[:, None]
        near, bearing = Obstacles.at(points, self.near > 0)
        return Obstacles(near, (bearing - turned[:, None] + math.pi) % (2 * math.pi) - math.pi)

    def free_distances(self, headings: Tensor, half_width: float) -> Tensor:
        """How far ahead the first obstacle lies, for a body that walks along each heading."""
        metres, angles = self.metres[:, None], self.bearing[:, None] - headings[..., None]
        along, across = metres * angles.cos(), metres * angles.sin()
        # Far points stand for a whole sector, or the body would slip between them.
        reach = (0.7 * _SECTOR_WIDTH * metres).clamp(half_width)
        misses = 1 - torch.minimum(along, reach - across.abs()).sign()  # faster than a mask
        return (along + _FARTHEST * misses).amin(2).clamp(max=_FARTHEST)


def from_scan(near: Tensor, slopes: Tensor) -> Obstacles:
    """A range scan measures along the view's axis; `slopes` gives each ray's direction."""
    ahead = Obstacles(near, slopes).metres
    return Obstacles.at(torch.stack([ahead, ahead * slopes], -1), near > 0)


def nearest_by_sector(*groups: Obstacles) -> Obstacles:
    near, bearing = (torch.cat(columns, 1) for columns in zip(*groups, strict=True))
    sector = ((bearing + math.pi) / _SECTOR_WIDTH).long().clamp(0, SECTORS - 1)
    empty = near.new_zeros(len(near), SECTORS)
    nearest = empty.scatter_reduce(1, sector, near, "amax")
    bearing = torch.where(near == nearest.gather(1, sector), bearing, -math.pi)
    return Obstacles(nearest, (empty - math.pi).scatter_reduce(1, sector, bearing, "amax"))
