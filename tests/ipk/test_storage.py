import numpy as np
import pytest
import torch

from ipk import checkpoint
from ipk.errors import UsageError
from ipk.randomness import Streams
from ipk.replay import ReplayBuffer, Transitions

CONTENT = {"weights": {0: torch.arange(600.0)}, "flags": [np.array([True]), None, 2**100, "é"]}


def test_the_buffer_keeps_the_newest_rows_whole():
    buffer = ReplayBuffer(4, 1, 1, torch.device("cpu"))
    for numbers in torch.arange(6.0).split(3):
        column = numbers[:, None]
        buffer.add(Transitions(column, column + 10, numbers + 20, column + 30, numbers + 40))
    rows = torch.column_stack(buffer.sample(200))
    assert set(rows[:, 0].tolist()) == {2, 3, 4, 5}
    assert (rows.diff() == 10).all()


def test_a_stream_does_not_depend_on_its_neighbours():
    assert (Streams([5, 6]).normal(9)[1] == Streams([6]).normal(9)[0]).all()
    drawn = Streams(range(4000)).choose(np.tile([1.0, 0.0, 3.0], (4000, 1)))
    assert np.bincount(drawn) / 4000 == pytest.approx([0.25, 0, 0.75], abs=0.02)


def test_a_checkpoint_returns_what_was_saved(tmp_path):
    checkpoint.save(tmp_path / "file", CONTENT)
    loaded = checkpoint.load(tmp_path / "file")
    assert loaded["weights"][0].equal(CONTENT["weights"][0])
    assert loaded["flags"] == CONTENT["flags"]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:-9] + b"x" * 9])
def test_damage_is_noticed(tmp_path, damage):
    checkpoint.save(path := tmp_path / "file", CONTENT)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(checkpoint.DamagedError):
        checkpoint.load(path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(checkpoint, "FORMAT_VERSION", 99)
        checkpoint.save(tmp_path / "file", CONTENT)
    with pytest.raises(UsageError, match="upgrade"):
        checkpoint.load(tmp_path / "file")
