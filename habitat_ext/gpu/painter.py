"""Keep the agents' scenes on the GPU, and draw their images into torch tensors."""

import math
from typing import Any

import numpy as np
import torch
from numba import config, cuda
from numpy.typing import NDArray

from habitat_ext.errors import DataError
from habitat_ext.gpu.rays import draw_pixel
from habitat_ext.render.model import Model
from habitat_ext.simulator import Agents, Images

TILE = 8  # the side of a block of pixels, whose rays take much the same way
_draw_pixels = cuda.jit(draw_pixel)


class Atlas:
    """Models one after another, so that one launch draws all scenes, and room for as many more."""

    def __init__(self, models: list[Model]) -> None:
        self.arrays = tuple(
            cuda.device_array((2 * sum(map(len, parts)), *parts[0].shape[1:]), parts[0].dtype)
            for parts in zip(*models, strict=True)
        )
        self._ends = np.zeros(len(self.arrays), np.int64)
        self._placed: dict[int, tuple[Model, NDArray[np.int64]]] = {}  # holding it keeps its id

    def place(self, model: Model) -> NDArray[np.int64] | None:
        """Where each of its arrays starts, or None if there is no room."""
        if id(model) not in self._placed:
            starts, ends = self._ends, self._ends + np.array(list(map(len, model)))
            if (ends > list(map(len, self.arrays))).any():
                return None
            for array, part, start in zip(self.arrays, model, starts.tolist(), strict=True):
                array[start : start + len(part)].copy_to_device(part)
            self._placed[id(model)], self._ends = (model, starts), ends
        return self._placed[id(model)][1]


class GpuPainter:
    def __init__(self, agents: int, gpu: int) -> None:
        if not cuda.is_available():
            raise DataError("The backend cuda needs an NVIDIA GPU, and numba-cuda finds none.")
        if not (config.ENABLE_CUDASIM or torch.cuda.is_available()):
            raise DataError("The backend cuda needs a build of torch for CUDA, which this is not.")
        cuda.select_device(max(gpu, 0))
        self._gpu = gpu
        self._models: dict[int, Model] = {}
        self._starts = np.zeros((agents, len(Model._fields)), np.int64)
        self._atlas: Atlas | None = None

    def show(self, models: dict[int, Model]) -> None:
        self._models |= models
        for agent, model in models.items():
            if not self._atlas or (starts := self._atlas.place(model)) is None:
                self._atlas = None  # its memory is free before the next one's is taken
                self._atlas = Atlas(
                    list({id(each): each for each in self._models.values()}.values())
                )
                return self.show(self._models)
            self._starts[agent] = starts
        return None

    def draw(self, agents: Agents, eyes: NDArray[Any], lens: Any, images: Images) -> None:
        """`images` has both sensors'. Tensors are drawn into; arrays get a copy."""
        if not len(agents) or not self._atlas:
            return
        tensors = {
            name: image if torch.is_tensor(image) else blank(self._gpu, image.shape, image.dtype)
            for name, image in images.items()
        }
        height, width = images["depth"].shape[1:3]
        blocks = math.ceil(width / TILE), math.ceil(height / TILE), len(agents)
        inputs = map(cuda.to_device, (self._starts, agents, eyes))
        outputs = (_for_kernel(tensors[name]) for name in ("rgb", "depth"))
        _draw_pixels[blocks, (TILE, TILE, 1)](self._atlas.arrays, *inputs, lens, *outputs)
        for name, image in images.items():
            if image is not tensors[name] and len(image):
                image[agents] = tensors[name][agents].cpu().numpy()


def blank(gpu: int, shape: tuple[int, ...], dtype: Any) -> torch.Tensor:
    device = "cpu" if config.ENABLE_CUDASIM else f"cuda:{max(gpu, 0)}"
    return torch.empty(shape, dtype=getattr(torch, np.dtype(dtype).name), device=device)


def _for_kernel(tensor: Any) -> Any:
    return cuda.as_cuda_array(tensor) if tensor.is_cuda else tensor.numpy()
