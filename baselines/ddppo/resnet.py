"""The DD-PPO paper's encoders: half-width ResNets with group normalisation."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from baselines.ddppo.group_norm import GroupNorm
from habitat_ext.agent.motion import LAST_PRIMITIVE
from habitat_ext.task import GOAL, Primitive, Task
from ipk.precision import is_mixed
from ipk.team import Team

Backbone = Literal["resnet18", "resnet50", "se_resnext50", "se_resnext101"]
BASE_WIDTH, NORM_GROUPS, EMBEDDING = 32, 16, 32
FLAT_SIZE = 2048  # of the compressed feature map
PIXELS_AT_ONCE = 2**18  # on a CPU, so that a layer's output stays in its cache
CHANNELS = {"rgb": 3, "depth": 1}


class Design(NamedTuple):
    depths: tuple[int, ...]
    bottleneck: bool
    grouped: bool  # ResNeXt's grouped convolutions, with squeeze and excitation


DESIGNS: dict[Backbone, Design] = {
    "resnet18": Design((2, 2, 2, 2), False, False),
    "resnet50": Design((3, 4, 6, 3), True, False),
    "se_resnext50": Design((3, 4, 6, 3), True, True),
    "se_resnext101": Design((3, 4, 23, 3), True, True),
}


class Convolution(nn.Conv2d):
    def forward(self, images: Tensor) -> Tensor:
        if images.shape[2:] != (1, 1) or self.groups > 1:
            return super().forward(images)
        # Small images shrink to one pixel, where all taps but the middle one meet only padding.
        middle = self.weight[..., self.kernel_size[0] // 2, self.kernel_size[1] // 2]
        return functional.linear(images.flatten(1), middle)[..., None, None]


def _convolution(
    before: int, after: int, size: int, stride: int = 1, groups: int = 1
) -> list[nn.Module]:
    return [
        Convolution(before, after, size, stride, size // 2, groups=groups, bias=False),
        GroupNorm(NORM_GROUPS, after),
    ]


class Block(nn.Module):
    def __init__(self, design: Design, before: int, width: int, stride: int, first: bool) -> None:
        super().__init__()
        self.size = size = width * (4 if design.bottleneck else 1)
        if design.bottleneck:
            inner = width * (2 if design.grouped else 1)
            # The published weights group only a stage's first block.
            groups = BASE_WIDTH // 2 if design.grouped and first else 1
            stages = (before, inner, 1), (inner, inner, 3, stride, groups), (inner, size, 1)
            layers = [layer for stage in stages for layer in (*_convolution(*stage), nn.ReLU(True))]
        else:
            layers = [
                *_convolution(before, size, 3, stride),
                nn.ReLU(True),
                *_convolution(size, size, 3),
                nn.ReLU(True),
            ]
        self.path = nn.Sequential(*layers[:-1])
        self.shortcut = nn.Sequential(
            *(_convolution(before, size, 1, stride) if (stride, before) != (1, size) else ())
        )
        self.gate = (
            nn.Sequential(
                nn.Linear(size, size // 16),
                nn.ReLU(True),
                nn.Linear(size // 16, size),
                nn.Sigmoid(),
            )
            if design.grouped
            else None
        )

    def forward(self, images: Tensor) -> Tensor:
        change = self.path(images)
        if self.gate is not None:
            change = change * self.gate(change.mean((2, 3)))[..., None, None]
        return torch.relu_(change + self.shortcut(images))


class RunningNorm(nn.Module):
    """Standardise each channel by its mean and variance over all images that the team has seen."""

    mean: Tensor
    variance: Tensor
    count: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(1, channels, 1, 1))
        self.register_buffer("variance", torch.zeros(1, channels, 1, 1))
        self.register_buffer("count", torch.zeros(()))

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean) * self.variance.clamp(min=0.01).rsqrt()

    def adapt(self, images: Tensor, team: Team) -> None:
        variance, mean = torch.var_mean(images, (0, 2, 3), keepdim=True, correction=0)
        ours = torch.stack([torch.ones_like(mean), mean, variance + mean**2]) * len(images)
        known = (
            torch.stack([torch.ones_like(mean), self.mean, self.variance + self.mean**2])
            * self.count
        )
        count, total, squares = team.sum(ours) + known
        self.count.copy_(count.flatten()[0])
        self.mean.copy_(total / count)
        self.variance.copy_(squares / count - self.mean**2)


class ResNetEncoder(nn.Module):
    """Without image sensors it is the blind agent, which sees only the goal and its last action."""

    def __init__(self, task: Task, backbone: Backbone, width: int, order: Sequence[str]) -> None:
        super().__init__()
        self.sensors = [name for name in order if name in task.sensors]
        self.size = width * bool(self.sensors) + 2 * EMBEDDING
        self.last_action = nn.Embedding(len(Primitive) + 1, EMBEDDING)
        self.goal = nn.Linear(3, EMBEDDING)
        channels = sum(CHANNELS[name] for name in self.sensors)
        self.norm = RunningNorm(channels) if "rgb" in self.sensors else nn.Identity()
        if self.sensors:
            self.vision = _vision(DESIGNS[backbone], channels, task.image_size, width)
            self.vision.to(memory_format=torch.channels_last)  # or each call would copy its weights

    def sense(self, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        distance, bearing = inputs[GOAL].unbind(1)
        sensed = {
            GOAL: torch.stack([distance, bearing.cos(), -bearing.sin()], 1),
            LAST_PRIMITIVE: inputs[LAST_PRIMITIVE],
        }
        if self.sensors:
            images = torch.cat(
                [inputs[name] / (255 if name == "rgb" else 1) for name in self.sensors], 3
            )
            # Channels stay last in memory, where convolutions are fastest.
            sensed["images"] = functional.avg_pool2d(images.permute(0, 3, 1, 2), 2).permute(
                0, 2, 3, 1
            )
        return sensed

    def forward(self, sensed: dict[str, Tensor]) -> Tensor:
        seen = [self._see(sensed["images"])] if self.sensors else []
        return torch.cat(
            [*seen, self.goal(sensed[GOAL]), self.last_action(sensed[LAST_PRIMITIVE])], 1
        )

    def _see(self, images: Tensor) -> Tensor:
        with torch.autocast(images.device.type, torch.bfloat16, is_mixed()):
            at_once = (
                max(1, PIXELS_AT_ONCE // math.prod(images.shape[1:3]))
                if images.is_cpu
                else len(images)
            )
            parts = images.permute(0, 3, 1, 2).split(at_once)
            return torch.cat([self.vision(self.norm(part)) for part in parts]).float()

    def adapt(self, sensed: dict[str, Tensor], team: Team) -> None:
        if isinstance(self.norm, RunningNorm):
            self.norm.adapt(sensed["images"].flatten(0, 1).permute(0, 3, 1, 2), team)


def _vision(
    design: Design, channels: int, image_size: tuple[int, int], width: int
) -> nn.Sequential:
    stem = [*_convolution(channels, BASE_WIDTH, 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1)]
    blocks, size = [], BASE_WIDTH
    for stage, depth in enumerate(design.depths):
        for index in range(depth):
            blocks.append(
                Block(design, size, BASE_WIDTH << stage, 2 if stage and not index else 1, not index)
            )
            size = blocks[-1].size
    cells = math.prod(math.ceil(side // 2 / 32) for side in image_size)
    kept = round(FLAT_SIZE / cells)
    compression = (
        Convolution(size, kept, 3, padding=1, bias=False),
        GroupNorm(1, kept),
        nn.ReLU(True),
    )
    return nn.Sequential(
        *stem, *blocks, *compression, nn.Flatten(), nn.Linear(kept * cells, width), nn.ReLU(True)
    )
