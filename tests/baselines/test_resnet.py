import copy

import pytest
import torch
from torch import nn

from baselines.ddppo import narrow_lstm, resnet
from baselines.ddppo.group_norm import GroupNorm
from baselines.ddppo.resnet import Convolution
from habitat_ext.task import Task
from ipk.networks import Ensemble
from ipk.precision import mixed_precision


def with_gradients(forward, layer, images):
    images = images.clone().requires_grad_()
    result = forward(layer, images)
    slopes = torch.linspace(-9, 9, result.numel()).sin().view(result.shape).bfloat16()
    return result, *torch.autograd.grad(result, [images, *layer.parameters()], slopes.to(result))


@pytest.mark.parametrize(("kind", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 5e-3)])
@pytest.mark.parametrize(("groups", "size"), [(16, (5, 3)), (1, (1, 1))])
def test_our_group_norm_is_torchs(kind, tolerance, groups, size):
    layer, images = GroupNorm(groups, 48), (2 + torch.randn(3, 48, *size)).to(kind)
    for parameter in layer.parameters():
        nn.init.normal_(parameter)
    ours = with_gradients(GroupNorm.forward, layer, images)
    theirs = with_gradients(nn.GroupNorm.forward, layer, images.float())
    for our, their in zip(ours, theirs, strict=True):
        torch.testing.assert_close(our.float(), their, rtol=tolerance, atol=1e-4)


@pytest.mark.parametrize("size", [1, 3])
def test_a_convolution_of_one_pixel_is_torchs(size):
    layer, images = Convolution(6, 4, size, 2, size // 2, bias=False), torch.randn(3, 6, 1, 1)
    torch.testing.assert_close(
        *(with_gradients(kind.forward, layer, images) for kind in (Convolution, nn.Conv2d))
    )


def test_images_may_be_encoded_a_few_at_a_time(monkeypatch):
    encoder = resnet.ResNetEncoder(Task(64), "resnet18", 16, ["depth"])
    images = torch.rand(5, 32, 32, 1)
    together = encoder._see(images)
    monkeypatch.setattr(resnet, "PIXELS_AT_ONCE", 2 * 32 * 32)
    torch.testing.assert_close(encoder._see(images), together, atol=1e-4, rtol=0)


def test_the_narrow_lstm_is_torchs():
    lstm, sequence = nn.LSTM(5, 19, 2), torch.randn(11, 3, 5, requires_grad=True)
    first, starts, slopes = torch.randn(3, 4, 19), torch.rand(11, 3) < 0.3, torch.randn(11, 3, 19)
    state, outputs = first.transpose(0, 1), []
    for inputs, start in zip(sequence, starts, strict=True):
        output, halves = lstm(inputs[None], (state * ~start[:, None]).contiguous().chunk(2))
        state, outputs = torch.cat(halves), [*outputs, output]
    theirs = torch.cat(outputs), state.transpose(0, 1)
    ours = narrow_lstm.recur(lstm, sequence, first, starts)
    torch.testing.assert_close(ours, theirs)
    wanted = sequence, *lstm.parameters()
    torch.testing.assert_close(
        *(torch.autograd.grad(each[0], wanted, slopes) for each in (ours, theirs))
    )
    with torch.no_grad():
        torch.testing.assert_close(
            narrow_lstm.recur(lstm, sequence[:1], first, starts[:1])[0], outputs[0]
        )


@pytest.mark.parametrize(("width", "changes"), [(128, False), (256, True)])
def test_mixed_precision_rounds_wide_layers_alone(width, changes):
    network, inputs = Ensemble(2, [3, width, width, 2], layer_norm=True), torch.randn(64, 3)
    exact = with_gradients(Ensemble.forward, network, inputs)
    with mixed_precision(True):
        mixed = with_gradients(Ensemble.forward, copy.deepcopy(network), inputs)
    assert mixed[0].dtype == torch.float32
    assert mixed[0].equal(exact[0]) != changes
    for near, true in zip(mixed, exact, strict=True):
        assert (near - true).norm() < 0.15 * true.norm()
