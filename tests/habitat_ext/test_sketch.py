import math

import pytest
import torch

from habitat_ext.agent.sketch import CELL, SIDE, Sketch, eikonal_step

HERE = torch.tensor([[[-3.0, 0.0]]])


def blank():
    return Sketch(torch.zeros(1, 2), *torch.zeros(2, 1, SIDE, SIDE)).centred_on(HERE)


def settled(sketch):
    for _ in range(30):
        sketch = sketch.relaxed()
    return sketch


def wall(start, end):
    return torch.tensor(start).lerp(torch.tensor(end), torch.linspace(0, 1, 400)[:, None])[None]


@pytest.mark.parametrize(("other", "expected"), [(3.0, 3 + 0.5**0.5), (3.2, 3.8), (9.0, 4.0)])
def test_a_front_crosses_a_cell(other, expected):
    to_go = torch.tensor([[[0, 3, 0], [other, 0, 50], [0, 50, 0]]])
    assert eikonal_step(to_go, torch.ones(1, 1, 1)).item() == pytest.approx(expected)


def test_open_floor_needs_no_detour():
    assert settled(blank()).to_go(HERE).item() == pytest.approx(3, abs=0.01)


def test_the_way_leads_round_the_nearer_end_of_a_wall():
    sketch = settled(blank().with_obstacles(wall((-1.5, -1.8), (-1.5, 4.0)), HERE))
    ahead, near_end, far_end = sketch.to_go(HERE + torch.tensor([[0, 0], [0, -1], [0, 1]]))[0]
    assert 1 < ahead / (2 * math.hypot(1.5, 1.8 + CELL)) < 1.15  # a coarse grid overestimates
    assert near_end < ahead < far_end


def test_a_slanting_wall_does_not_leak():
    sketch = settled(blank().with_obstacles(wall((-4.5, -3.0), (1.5, 3.0)), HERE))
    assert sketch.to_go(HERE).item() > 7


def test_obstacles_keep_their_place_until_they_leave_the_grid():
    sketch = blank().with_obstacles(torch.tensor([[[-1.5, 0.6], [500, 0]]]), HERE)
    moved = sketch.centred_on(HERE + torch.tensor([1.0, -2.0]))
    assert (moved.blocked[0].nonzero() + moved.corner).tolist() == [[-5, 2]]
    assert not sketch.centred_on(HERE + 9).centred_on(HERE).blocked.any()
