"""Range scans taken from the depth image."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from habitat_ext.task import Task

STEP_HEIGHT = 0.15  # above the navmesh, which itself lies up to 0.2 m above the floor
MOST_ROWS = 64  # more would cost time and find no more obstacles


def nearness(metres: Tensor) -> Tensor:
    """1 at contact, a half at one metre, and 0 for nothing in sight."""
    return 1 / (1 + metres)


class RangeScan(nn.Module):
    """For each of `rays` directions from left to right, the nearness of the nearest surface.

    There is one scan for each band, a lowest and highest height above the agent's feet.
    """

    advance: Tensor
    rise: Tensor
    slopes: Tensor  # of each ray: metres to the left for a metre ahead

    def __init__(self, task: Task, rays: int, bands: list[tuple[float, float]]) -> None:
        super().__init__()
        self.task, self.rays, self.bands = task, rays, bands
        height, width = task.image_size
        self.stride = max(1, height // MOST_ROWS), max(1, width // (2 * rays))
        upwards = (
            ((height - 1) / 2 - torch.arange(0, height, self.stride[0])) / task.focal_length
        )[:, None]
        sin, cos = (
            math.sin(math.radians(task.camera_tilt)),
            math.cos(math.radians(task.camera_tilt)),
        )
        # How far ahead and how far up each row's ray goes for a metre of depth.
        self.register_buffer("advance", (cos - upwards * sin).clamp(min=0), persistent=False)
        self.register_buffer("rise", sin + upwards * cos, persistent=False)
        slopes = width / 2 / task.focal_length * (1 - (2 * torch.arange(rays) + 1) / rays)
        self.register_buffer("slopes", slopes, persistent=False)

    def metres(self, depth: Tensor) -> Tensor:
        """Depth as (count, rows, rays), with pixels that hit nothing at the far end."""
        depth = depth[:, :: self.stride[0], :: self.stride[1], 0]
        depth = depth + (1 - depth.sign())
        if depth.shape[2] == 2 * self.rays:  # several times faster than pooling
            depth = torch.minimum(depth[..., ::2], depth[..., 1::2])
        else:
            depth = -functional.adaptive_max_pool1d(-depth, self.rays)
        return depth * (self.task.max_depth - self.task.min_depth) + self.task.min_depth

    def forward(self, metres: Tensor) -> Tensor:
        """Returns (count, bands, rays)."""
        heights, near = (
            metres * self.rise + self.task.camera_height,
            nearness(metres * self.advance),
        )
        # The sign is 1 inside a band and -1 outside; on a CPU that is much faster than a mask.
        scans = [
            (((heights - low) * (high - heights)).sign() * near).amax(1) for low, high in self.bands
        ]
        return torch.stack(scans, 1).clamp(min=0)
