"""The replay buffer: a ring of transitions, one row each, on the learner's device."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

LEAST_ERROR = 1e-3  # so that no row is never drawn again


class Transitions(NamedTuple):
    state: Tensor
    action: Tensor
    reward: Tensor
    next_state: Tensor
    terminated: Tensor  # 1 where nothing follows; a time limit does not count

    def join(self, other: Transitions) -> Transitions:
        return Transitions(*map(torch.cat, zip(self, other, strict=True)))

    def rows(self, index: Any) -> Transitions:
        return Transitions(*(column[index] for column in self))


class Priorities:
    """Kept in blocks with their sums, so that a draw costs the root of their number."""

    def __init__(self, capacity: int, device: torch.device) -> None:
        self._width = max(1, math.isqrt(capacity // 64))  # a batch reads one block for each row
        self.blocks = torch.zeros(math.ceil(capacity / self._width), self._width, device=device)
        self.values, self._sums = self.blocks.view(-1), self.blocks.sum(1)

    def set(self, places: Tensor, values: Tensor) -> None:
        self.values[places] = values
        blocks = places // self._width
        self._sums[blocks] = self.blocks[blocks].sum(1)

    def draw(self, count: int) -> Tensor:
        blocks = _draw(self._sums[None], count)[0]
        return blocks * self._width + _draw(self.blocks[blocks], 1)[:, 0]


def _draw(weights: Tensor, count: int) -> Tensor:
    """From each row. For one draw, torch.multinomial would make a random number for each weight."""
    totals = weights.cumsum(1)
    shares = 1 - torch.rand(len(weights), count, device=weights.device)
    return torch.searchsorted(totals, shares * totals[:, -1:])


def importance_weights(priorities: Tensor, exponent: float) -> Tensor:
    """What is drawn more often counts for less. The batch's largest weight is 1."""
    return (priorities.min() / priorities) ** exponent


class ReplayBuffer:
    """With a `priority_exponent`, rows are drawn by their last error (Schaul et al., 2016)."""

    def __init__(
        self,
        capacity: int,
        state_size: int,
        action_size: int,
        device: torch.device,
        priority_exponent: float = 0.0,
    ) -> None:
        self._widths = state_size, action_size, 1, state_size, 1
        self._rows = torch.empty(capacity, sum(self._widths), device=device)
        self._exponent = priority_exponent
        self._priorities = Priorities(capacity, device) if priority_exponent else None
        self._highest = torch.ones((), device=device)  # new rows get it, so that each is seen
        self.added = 0
        self._stride = 1  # from a row to its environment's next

    def __len__(self) -> int:
        return min(self.added, len(self._rows))

    def add(self, batch: Transitions) -> None:
        rows = torch.column_stack(batch)[-len(self._rows) :]
        places = torch.arange(self.added, self.added + len(rows), device=rows.device)
        places %= len(self._rows)
        self._rows[places] = rows
        if self._priorities:
            self._priorities.set(places, self._highest)
        self.added += len(rows)
        self._stride = len(rows)

    def sample(self, count: int) -> Transitions:
        """Uniformly."""
        return self.at(self._any_places(count))

    def draw(self, count: int, weight_exponent: float) -> tuple[Tensor, Tensor | float]:
        """Places, by priority if there is one, and their importance weights."""
        if not self._priorities:
            return self._any_places(count), 1.0
        places = self._priorities.draw(count)
        return places, importance_weights(self._priorities.values[places], weight_exponent)

    def prioritise(self, places: Tensor, errors: Tensor) -> None:
        if self._priorities:
            priorities = (errors.abs().nan_to_num(0, 0) + LEAST_ERROR) ** self._exponent
            self._priorities.set(places, priorities)
            self._highest = self._highest.maximum(priorities.max())

    def at(self, places: Tensor) -> Transitions:
        return self._columns(self._rows.index_select(0, places))

    def stretches(
        self, places: Tensor, steps: int, gamma: float
    ) -> tuple[Transitions, Tensor | float]:
        """Up to so many steps from each place as one transition, and the discount over it.

        A stretch ends with its episode: there, the next row does not start where the last one led.
        """
        batch = self.at(places)
        if steps == 1:
            return batch, gamma
        discount, goes_on = torch.full_like(batch.reward, gamma), batch.terminated == 0
        newer_rows = (self.added - 1 - places) % len(self._rows)
        for ahead in range(self._stride, steps * self._stride, self._stride):
            step = self.at((places + ahead) % len(self))
            goes_on &= (ahead <= newer_rows) & (step.state == batch.next_state).all(1)
            batch = batch._replace(
                reward=batch.reward + goes_on * discount * step.reward,
                next_state=step.next_state.where(goes_on[:, None], batch.next_state),
                terminated=step.terminated.where(goes_on, batch.terminated),
            )
            discount = (gamma * discount).where(goes_on, discount)
            goes_on &= batch.terminated == 0
        return batch, discount

    def everything(self) -> Transitions:
        return self._columns(self._rows[: len(self)])

    def _any_places(self, count: int) -> Tensor:
        return torch.randint(len(self), (count,), device=self._rows.device)

    def _columns(self, rows: Tensor) -> Transitions:
        state, action, reward, next_state, terminated = rows.split_with_sizes(self._widths, 1)
        return Transitions(state, action, reward[:, 0], next_state, terminated[:, 0])

    def state_dict(self) -> dict[str, Any]:
        saved = {"rows": self._rows[: len(self)], "added": self.added}
        if self._priorities:
            saved |= {"priorities": self._priorities.values[: len(self)], "highest": self._highest}
        return saved

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self.added, device = saved["added"], self._rows.device
        self._rows[: len(self)] = saved["rows"]
        if self._priorities:
            self._highest = saved["highest"].to(device)
            self._priorities.set(
                torch.arange(len(self), device=device), saved["priorities"].to(device)
            )
