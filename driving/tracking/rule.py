"""Pure pursuit, with a rule that steers round what stands and gives way to what moves."""

from dataclasses import dataclass

import torch
from torch import Tensor

from driving.tracking import task
from driving.tracking.features import closest_approach
from driving.tracking.task import PREVIEW, RADIUS, REFERENCE_SPEED, STEP, Obstacle, Robot
from ipk.errors import UsageError

STANDING = 0.08  # m/s


@dataclass(frozen=True)
class PurePursuit:
    """Tracking's rule.

    Args:
        lookahead: How far along the path its target lies, in metres.
        berth: The clearance at which it passes a standing obstacle.
        caution: It gives way to a moving obstacle that would come closer than this.
    """

    lookahead: float = 0.4
    berth: float = 0.12
    caution: float = 0.3

    def __post_init__(self) -> None:
        if not PREVIEW[1] <= self.lookahead <= PREVIEW[-1]:
            raise UsageError(f"lookahead must be from {PREVIEW[1]:g} to {PREVIEW[-1]:g} m.")

    def __call__(self, seen: dict[str, Tensor]) -> Tensor:
        robot, obstacles = Robot(*seen["robot"].split(1, 1)), Obstacle(*seen["obstacles"].unbind(2))
        moves = obstacles.speed_x**2 + obstacles.speed_y**2 > STANDING**2
        ahead, left = self._target(seen["path"], obstacles, obstacles.present * ~moves)
        speed = self._speed(obstacles, obstacles.present * moves)
        turn_rate = speed.clamp(min=0.1) * 2 * left / (ahead**2 + left**2 + 1e-6)
        change = torch.cat([speed - robot.speed, turn_rate - robot.turn_rate], 1)
        return (change / torch.tensor(STEP * task.TOP_ACCELERATIONS).float()).clamp(-1, 1)

    def _target(self, path: Tensor, obstacles: Obstacle, stands: Tensor) -> tuple[Tensor, Tensor]:
        """The point ahead on the path, pushed aside as far as a standing obstacle demands."""
        x, y, direction, _ = path[:, round(self.lookahead / task.PREVIEW_GAP)].split(1, 1)
        to_x, to_y = obstacles.x[:, None] - path[..., :1], obstacles.y[:, None] - path[..., 1:2]
        cos, sin = path[..., 2:3].cos(), path[..., 2:3].sin()
        nearest = (to_x**2 + to_y**2).argmin(1, keepdim=True)
        along = to_x * cos + to_y * sin + torch.tensor(PREVIEW[:, None] - self.lookahead).float()
        along, aside = (part.gather(1, nearest)[:, 0] for part in (along, to_y * cos - to_x * sin))
        reach = obstacles.radius + RADIUS + self.berth
        needed = (reach - aside.abs()).relu() * (2 - along.abs() / reach).clamp(0, 1)
        # Beside it already, we keep our side, even where noise would say otherwise.
        our_offset = (path[:, 0, :1] * sin[:, 0] - path[:, 0, 1:2] * cos[:, 0]).clamp(-0.1, 0.1)
        shift = (stands * needed * (our_offset - aside).sign()).sum(1, keepdim=True)
        return x - shift * direction.sin(), y + shift * direction.cos()

    def _speed(self, obstacles: Obstacle, moves: Tensor) -> Tensor:
        """The first of these that keeps clear, or else the one that comes nearest to it."""
        top = task.TOP_SPEEDS[0]
        speeds = torch.tensor([REFERENCE_SPEED, 0.15, top, 0.0, -0.2, -top]).float()
        _, x, y = closest_approach(obstacles, speeds[:, None, None])
        gaps = (x**2 + y**2).sqrt() - obstacles.radius - RADIUS + 10 * (1 - moves)
        merit = gaps.amin(2).clamp(max=self.caution) - 1e-3 * torch.arange(len(speeds))[:, None]
        return speeds[merit.argmax(0), None]
