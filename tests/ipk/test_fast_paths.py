"""What stands in for torch's own code gives torch's numbers."""

import numpy as np
import pytest
import torch

from ipk import perceptron
from ipk.networks import Ensemble
from ipk.optimisers import Adam


@pytest.mark.parametrize("seed", range(24))
def test_the_perceptron_kernels_match_torchs_layers(seed, monkeypatch):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(perceptron, "LEAST_BLOCK_WORK", 64)
    monkeypatch.setattr(perceptron, "_plan", perceptron._plan.__wrapped__)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1 + seed % 4)
    members, rows = int(random.integers(1, 4)), int(random.choice([0, 1, 2, 37]))
    sizes = [*random.integers(3, 40, random.integers(1, 5)), random.integers(1, 4)]
    network = Ensemble(members, sizes, *random.choice([False, True], 2).tolist())
    inputs = torch.randn(*[members] * (seed % 3 == 0), rows, 2 * sizes[0], requires_grad=True)
    strided, slopes = inputs[..., ::2], torch.randn(members, rows, sizes[-1])
    theirs = network.layer_by_layer(network.weights, strided.expand(members, -1, -1))
    for wanted in [inputs, network.weights], [inputs]:
        network.requires_grad_(len(wanted) == 2)
        ours = network(strided)
        assert ours.grad_fn.name() == "_PassBackward"
        torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)
        gradients = (torch.autograd.grad(each, wanted, slopes, True) for each in (ours, theirs))
        torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


def test_the_kernels_silu_holds_far_from_zero():
    network, inputs = Ensemble(1, [1, 1, 1], smooth=True), torch.linspace(-200, 200, 4001)[:, None]
    network.weights.data = torch.tensor([[1.0, 0, 1, 0]])
    expected = torch.nn.functional.silu(inputs)
    torch.testing.assert_close(network(inputs)[0], expected, atol=1e-12, rtol=1e-5)


def test_a_perceptron_refuses_other_shapes_and_passes_on_a_nan():
    network = Ensemble(2, [3, 8, 1])
    for shape in (5, 4), (3, 5, 3):
        with pytest.raises(ValueError, match="cannot take the shape"):
            network(torch.zeros(shape))
    assert network(torch.tensor([[0, torch.nan, 0]])).isnan().all()


def test_adam_is_torchs_and_goes_on_from_its_state():
    ours = [torch.randn(3, 4, requires_grad=True), torch.randn((), requires_grad=True)]
    theirs = [each.detach().clone().requires_grad_() for each in ours]
    reference = torch.optim.AdamW(theirs, 0.1, eps=1e-3, weight_decay=0.2)
    saved = Adam(ours, 0.1).state_dict()
    for _ in range(5):
        optimiser = Adam(ours, 0.1, weight_decay=0.2, epsilon=1e-3)
        optimiser.load_state_dict(saved)
        reference.zero_grad()
        for matrix, scale in ours, theirs:
            (scale * matrix).sin().sum().backward()
        optimiser.step()
        reference.step()
        saved = optimiser.state_dict()
    torch.testing.assert_close(ours, theirs)
