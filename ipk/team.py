"""The processes that train one policy together. Without `torchrun` it is a team of one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn

Item = TypeVar("Item")
PATIENCE = timedelta(minutes=30)  # for a rank that is busy, such as one that evaluates
MEETING_POINT = "IPK_MEETING_POINT"  # a torch.distributed URL, in place of torchrun's variables


class Team:
    def __init__(self, rank: int = 0, size: int = 1, store: Any = None) -> None:
        self.rank, self.size, self._store = rank, size, store

    @classmethod
    def join(cls, device: torch.device) -> "Team":
        rank, size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        if size == 1:
            return cls()
        store, _, _ = next(dist.rendezvous(os.environ.get(MEETING_POINT, "env://"), rank, size))
        store = dist.PrefixStore(f"attempt{os.environ.get('TORCHELASTIC_RESTART_COUNT')}", store)
        backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
        dist.init_process_group(backend, store=store, rank=rank, world_size=size, timeout=PATIENCE)
        return cls(rank, size, store)

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise ConnectionError(
                f"Rank {self.rank} lost another rank, which has died or cannot be reached. "
                "The same command resumes from the last checkpoint."
            ) from error

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def sum(self, values: Tensor) -> Tensor:
        if self.size > 1:
            with self._talking():
                dist.all_reduce(values)
        return values

    def gather(self, item: Item) -> list[Item]:
        """Everyone's item, by rank."""
        items = [item] * self.size
        if self.size > 1:
            with self._talking():
                dist.all_gather_object(items, item)
        return items

    def wait(self) -> None:
        if self.size > 1:
            with self._talking():
                dist.barrier()

    def average_gradients(self, parameters: Iterable[nn.Parameter]) -> None:
        if self.size > 1:
            gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
            mean = self.sum(torch.cat([gradient.reshape(-1) for gradient in gradients])) / self.size
            for gradient, part in zip(
                gradients, mean.split([g.numel() for g in gradients]), strict=True
            ):
                gradient.copy_(part.view(gradient.shape))

    def count(self, event: str, add: int = 0) -> int:
        """How many ranks have reported an event, without waiting for any."""
        with self._talking():
            return int(self._store.add(event, add)) if self._store else add

    def forget(self, event: str) -> None:
        if self._store and self.leads:
            self._store.delete_key(event)

    def leave(self) -> None:
        if self.size > 1:
            dist.destroy_process_group()
