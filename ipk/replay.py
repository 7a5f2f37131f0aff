"""The replay buffer: a ring of transitions, one row each, on the learner's device."""

from typing import Any, NamedTuple

import torch
from torch import Tensor


class Transitions(NamedTuple):
    state: Tensor
    action: Tensor
    reward: Tensor
    next_state: Tensor
    terminated: Tensor  # 1 where nothing follows; a time limit does not count

    def join(self, other: "Transitions") -> "Transitions":
        return Transitions(*map(torch.cat, zip(self, other, strict=True)))

    def rows(self, index: Any) -> "Transitions":
        return Transitions(*(column[index] for column in self))


class ReplayBuffer:
    def __init__(
        self, capacity: int, state_size: int, action_size: int, device: torch.device
    ) -> None:
        self._widths = state_size, action_size, 1, state_size, 1
        self._rows = torch.empty(capacity, sum(self._widths), device=device)
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, len(self._rows))

    def add(self, batch: Transitions) -> None:
        rows = torch.column_stack(batch)[-len(self._rows) :]
        places = torch.arange(self.added, self.added + len(rows), device=rows.device) % len(
            self._rows
        )
        self._rows[places] = rows
        self.added += len(rows)

    def sample(self, count: int) -> Transitions:
        return self._columns(
            self._rows.index_select(0, torch.randint(len(self), (count,), device=self._rows.device))
        )

    def everything(self) -> Transitions:
        return self._columns(self._rows[: len(self)])

    def _columns(self, rows: Tensor) -> Transitions:
        state, action, reward, next_state, terminated = rows.split_with_sizes(self._widths, 1)
        return Transitions(state, action, reward[:, 0], next_state, terminated[:, 0])

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self._rows[: len(self)], "added": self.added}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.added = saved["added"]
        self._rows[: len(self)] = saved["rows"]
