"""The agent's own sketch of the floor: what it has seen in its way, and how far round that it is.

The sketch is a grid that moves with the agent. Its axes are those of the episode's start, and the
goal is its origin. What has not been seen counts as free, so the distances are hopeful guesses.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

SIDE, CELL = 40, 0.3
BLOCKED_METRES = 20.0  # to cross a cell with an obstacle; finite, since stairs look like one
SWEEPS = 5  # in each step; news spreads by a cell in each
_INDEX = torch.arange(SIDE)
_CORNERS = torch.tensor([[0, 0], [0, 1], [1, 0], [1, 1]])


def eikonal_step(to_go: Tensor, crossing: Tensor) -> Tensor:
    """The inner cells' distances, from their four neighbours' and the cost of crossing them."""
    down = torch.minimum(to_go[:, :-2, 1:-1], to_go[:, 2:, 1:-1])
    across = torch.minimum(to_go[:, 1:-1, :-2], to_go[:, 1:-1, 2:])
    gap = torch.minimum((down - across).abs(), crossing)
    return torch.minimum(down, across) + (gap + (2 * crossing**2 - gap**2).sqrt()) / 2


class Sketch(NamedTuple):
    corner: Tensor  # (count, 2): the first cell, counted from the goal's
    blocked: Tensor  # (count, SIDE, SIDE): 1 where an obstacle was met
    detour: Tensor  # the same shape: metres to the goal, beyond the straight line

    def centred_on(self, position: Tensor) -> Sketch:
        """`position` is (count, 1, 2), in metres. What leaves the grid is forgotten."""
        corner = (position[:, 0] / CELL).round() - SIDE // 2
        # Cells on the rim are never written, so those that enter copy their zeros.
        rows, columns = (
            ((corner - self.corner).long()[..., None] + _INDEX).clamp(0, SIDE - 1).unbind(1)
        )
        source = (rows[:, :, None] * SIDE + columns[:, None]).flatten(1)
        grids = (grid.flatten(1).gather(1, source).view_as(grid) for grid in self[1:])
        return Sketch(corner, *grids)

    def with_obstacles(self, points: Tensor, position: Tensor) -> Sketch:
        """`points` is (count, points, 2). The cell that the agent stands in is free."""
        blocked = self.blocked.flatten(1).scatter(1, self._index((points / CELL).round()), 1.0)
        blocked = blocked.scatter(1, self._index((position / CELL).round()), 0.0)
        return self._replace(blocked=_with_rim(blocked.view_as(self.blocked)[:, 1:-1, 1:-1]))

    def relaxed(self) -> Sketch:
        """Bring the detours nearer to what the obstacles imply. Beyond the rim lies open floor."""
        rows, columns = (CELL * (self.corner[..., None] + _INDEX)).square().unbind(1)
        straight = (rows[:, :, None] + columns[:, None]).sqrt()
        inner = straight[:, 1:-1, 1:-1]
        crossing = CELL + (BLOCKED_METRES - CELL) * self.blocked[:, 1:-1, 1:-1]
        ceiling = 1e6 * inner  # holds the goal's own cell at zero
        to_go = straight + self.detour
        for _ in range(SWEEPS):
            to_go[:, 1:-1, 1:-1] = torch.minimum(eikonal_step(to_go, crossing), ceiling)
        return self._replace(detour=_with_rim(to_go[:, 1:-1, 1:-1] - inner))

    def to_go(self, points: Tensor) -> Tensor:
        """Metres to the goal from each point, by way of the best of the four cells around it."""
        cells = (points / CELL).floor()[:, :, None] + _CORNERS.to(points)
        detours = self.detour.flatten(1).gather(1, self._index(cells.flatten(1, 2)))
        by_cell = detours.view(cells.shape[:3]) + CELL * cells.norm(dim=3)
        return (by_cell + (CELL * cells - points[:, :, None]).norm(dim=3)).amin(2)

    def _index(self, cells: Tensor) -> Tensor:
        rows, columns = (cells - self.corner[:, None]).clamp(0, SIDE - 1).long().unbind(2)
        return rows * SIDE + columns


def _with_rim(inner: Tensor) -> Tensor:
    return functional.pad(inner, (1, 1, 1, 1))
