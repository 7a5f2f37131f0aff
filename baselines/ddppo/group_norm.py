"""Group normalisation of images whose channels lie last, where torch's CPU kernel is slow.

The kernels take (images, pixels, channels), with bfloat16 as its bits.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor, nn

from habitat_ext.kernels import inner_kernel, kernel, parallel_kernel

EPSILON = 1e-5


class GroupNorm(nn.GroupNorm):
    def forward(self, images: Tensor) -> Tensor:
        if not images.is_cpu or torch.compiler.is_compiling():
            return super().forward(images)
        images = images.contiguous(memory_format=torch.channels_last)
        if torch.is_grad_enabled():
            return _Normalise.apply(images, self.weight, self.bias, self.num_groups)
        return _normalised(images, self.weight, self.bias, self.num_groups)[0]


def _normalised(images: Tensor, weight: Tensor, bias: Tensor, groups: int) -> tuple[Tensor, Any]:
    result, moments = torch.empty_like(images), np.empty((images.shape[0], groups, 2))
    _forward(_pixels(images), weight.numpy(), bias.numpy(), moments, _pixels(result))
    return result, moments


class _Normalise(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, images: Tensor, weight: Tensor, bias: Tensor, groups: int) -> Tensor:
        result, context.moments = _normalised(images, weight, bias, groups)
        context.save_for_backward(images, weight)
        return result

    @staticmethod
    def backward(context: Any, slopes: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        images, weight = context.saved_tensors
        result, slopes = (
            torch.empty_like(images),
            slopes.contiguous(memory_format=torch.channels_last),
        )
        inputs = _pixels(slopes), _pixels(images), weight.numpy(), context.moments
        by_bias, by_weight = torch.from_numpy(_backward(*inputs, _pixels(result))).sum(0)
        return result, by_weight, by_bias, None


def _pixels(images: Tensor) -> Any:
    values = (images.view(torch.uint16) if images.dtype == torch.bfloat16 else images).numpy()
    count, channels, height, width = values.shape
    return np.ascontiguousarray(values.transpose(0, 2, 3, 1)).reshape(
        count, height * width, channels
    )


@inner_kernel
def _widened(stored: Any) -> Any:
    if isinstance(stored, np.uint16):
        return np.uint32(np.uint32(stored) << np.uint32(16)).view(np.float32)
    return stored


@inner_kernel
def _stored_like(other: Any, value: Any) -> Any:
    if isinstance(other, np.uint16):  # rounded to the nearest, and a tie to the even one
        bits = np.float32(value).view(np.uint32)
        return np.uint16(np.uint32(bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
    return value


@kernel
def _channel_sums(a: Any, b: Any) -> Any:
    """Of a, and of a b."""
    sums = np.zeros((2, a.shape[1]), np.float32)
    for pixel in range(a.shape[0]):
        for channel in range(a.shape[1]):
            value = _widened(a[pixel, channel])
            sums[0, channel] += value
            sums[1, channel] += value * _widened(b[pixel, channel])
    return sums


@kernel
def _combine(a: Any, b: Any, factors: Any, result: Any) -> None:
    """Each channel's own factors of a, of b, and of 1."""
    for pixel in range(a.shape[0]):
        for channel in range(a.shape[1]):
            value = factors[0, channel] * _widened(a[pixel, channel]) + factors[2, channel]
            value += factors[1, channel] * _widened(b[pixel, channel])
            result[pixel, channel] = _stored_like(a[pixel, channel], value)


@parallel_kernel
def _forward(images: Any, weight: Any, bias: Any, moments: Any, result: Any) -> None:
    """`moments` gets each group's mean, and one over its standard deviation."""
    for index in prange(len(images)):
        _forward_one(images[index], weight, bias, moments[index], result[index])


@kernel
def _forward_one(image: Any, weight: Any, bias: Any, moments: Any, result: Any) -> None:
    sums, factors = _channel_sums(image, image), np.zeros((3, len(weight)), np.float32)
    width, count = len(weight) // len(moments), image.size // len(moments)
    for group in range(len(moments)):
        channels, mean, square = range(group * width, (group + 1) * width), 0.0, 0.0
        for channel in channels:
            mean, square = mean + sums[0, channel] / count, square + sums[1, channel] / count
        scale = (max(square - mean**2, 0) + EPSILON) ** -0.5
        moments[group] = mean, scale
        for channel in channels:
            factors[0, channel] = scale * weight[channel]
            factors[2, channel] = bias[channel] - mean * scale * weight[channel]
    _combine(image, image, factors, result)


@parallel_kernel
def _backward(slopes: Any, images: Any, weight: Any, moments: Any, result: Any) -> Any:
    """Returns each image's gradients of the bias and of the weight."""
    sums = np.empty((len(images), 2, len(weight)), np.float32)
    for index in prange(len(images)):
        sums[index] = _backward_one(
            slopes[index], images[index], weight, moments[index], result[index]
        )
    return sums


@kernel
def _backward_one(slopes: Any, image: Any, weight: Any, moments: Any, result: Any) -> Any:
    sums, factors = _channel_sums(slopes, image), np.empty((3, len(weight)), np.float32)
    width, count = len(weight) // len(moments), image.size // len(moments)
    for group, (mean, scale) in enumerate(moments):
        channels, shift, stretch = range(group * width, (group + 1) * width), 0.0, 0.0
        for channel in channels:
            sums[1, channel] = scale * (sums[1, channel] - mean * sums[0, channel])
            shift += weight[channel] * sums[0, channel] * scale / count
            stretch += weight[channel] * sums[1, channel] * scale**2 / count
        for channel in channels:
            factors[0, channel], factors[1, channel] = scale * weight[channel], -stretch
            factors[2, channel] = mean * stretch - shift
    _combine(slopes, image, factors, result)
    return sums
