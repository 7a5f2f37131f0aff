"""An RGB-D encoder that a CPU can train: fixed geometry first, then two linear layers.

A convolutional network spends most of its time, and its first million steps, on finding what the
camera's geometry gives for free: how far away the nearest obstacle is in each direction.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from habitat_ext.agent.motion import LAST_GOAL, LAST_PRIMITIVE, goal_features, sensed_motion, slip
from habitat_ext.agent.scan import STEP_HEIGHT, RangeScan, nearness
from habitat_ext.task import GOAL, Primitive, Task
from ipk.errors import UsageError
from ipk.team import Team

RAYS = 32
DEPTH_GRID, RGB_GRID = 8, 4
KNEE_HEIGHT = 0.6  # what is lower passes out of the camera's view long before it is reached
DROP = -0.45
BODY_FEATURES = 6 + 2 + len(Primitive) + 1


class CompactEncoder(nn.Module):
    def __init__(self, task: Task, width: int) -> None:
        super().__init__()
        if "depth" not in task.sensors:
            raise UsageError("The compact encoder needs the depth sensor.")
        self.task, self.size = task, width
        bands = [
            (-2 * task.max_depth, DROP),
            (STEP_HEIGHT, KNEE_HEIGHT),
            (STEP_HEIGHT, task.agent_height),
        ]
        self.scan = RangeScan(task, RAYS, bands)
        seen = len(bands) * RAYS + DEPTH_GRID**2 + 3 * RGB_GRID**2 * ("rgb" in task.sensors)
        self.sight = nn.Linear(seen, width, bias=False)
        self.body = nn.Linear(BODY_FEATURES, width)
        self.mix = nn.Sequential(
            nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, width), nn.LayerNorm(width), nn.ReLU()
        )
        nn.init.orthogonal_(self.sight.weight, math.sqrt(2))

    def sense(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        metres = self.scan.metres(inputs["depth"])
        outline = functional.adaptive_avg_pool2d(_thinned(metres, DEPTH_GRID), DEPTH_GRID)
        seen = [3 * self.scan(metres) - 1, 2 * nearness(outline) - 0.7]
        if "rgb" in self.task.sensors:
            colours = _thinned(inputs["rgb"], RGB_GRID).permute(0, 3, 1, 2).float()
            seen.append(functional.adaptive_avg_pool2d(colours, RGB_GRID) / 255 - 0.4)
        body = (
            goal_features(inputs[GOAL], self.task.success_distance),
            slip(inputs[GOAL], inputs[LAST_GOAL], sensed_motion(inputs))
            * (2 / self.task.forward_step),
            inputs[LAST_PRIMITIVE][:, None]
            == torch.arange(len(Primitive) + 1, device=metres.device),
        )
        return {
            "seen": torch.cat([part.flatten(1) for part in seen], 1),
            "body": torch.cat(body, 1),
        }

    def forward(self, sensed: dict[str, Tensor]) -> Tensor:
        return self.mix(self.sight(sensed["seen"]) + self.body(sensed["body"]))

    def adapt(self, sensed: dict[str, Tensor], team: Team) -> None:
        """Its inputs have a fixed scale."""


def _thinned(images: Tensor, grid: int) -> Tensor:
    """About two evenly spread samples along each side of every cell of a grid."""
    down, across = (max(1, side // (2 * grid)) for side in images.shape[1:3])
    return images[:, down // 2 :: down, across // 2 :: across]
