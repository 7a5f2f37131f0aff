"""The processes that train one policy together. Without `torchrun` it is a team of one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn

from ipk.heartbeat import LOST, Heartbeat

PATIENCE = timedelta(minutes=30)  # for a rank that is busy, such as one that evaluates
JOINING = timedelta(minutes=5)  # for all ranks to start
MEETING_POINT = "IPK_MEETING_POINT"  # a torch.distributed URL, in place of torchrun's variables


class Team:
    def __init__(self, rank: int = 0, size: int = 1, store: Any = None) -> None:
        self.rank, self.size, self._store = rank, size, store
        self._heartbeat = Heartbeat(store, rank, size) if store else None

    @classmethod
    def join(cls, device: torch.device) -> Team:
        rank, size = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        if size == 1:
            return cls()
        attempt = f"attempt{os.environ.get('TORCHELASTIC_RESTART_COUNT')}"
        backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
        try:
            url = os.environ.get(MEETING_POINT, "env://")
            store, _, _ = next(dist.rendezvous(url, rank, size, timeout=JOINING))
            store = dist.PrefixStore(attempt, store)
            store.set(f"joined {rank}", "")
            store.wait([f"joined {each}" for each in range(size)], JOINING)
            dist.init_process_group(backend, None, PATIENCE, size, rank, store)
            if device.type == "cuda":  # NCCL connects at its first use, blocking the heartbeat
                dist.all_reduce(torch.zeros(1, device=device))
        except (RuntimeError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise ConnectionError(
                f"Rank {rank} of {size} cannot join the others: {cause}"
            ) from None
        return cls(rank, size, store)

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            raise ConnectionError(
                f"Rank {self.rank} lost another rank, which has died or cannot be reached. {LOST}"
                f"\ntorch.distributed says: {str(error).splitlines()[0]}"
            ) from error

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def sum(self, values: Tensor) -> Tensor:
        if self.size > 1:
            with self._talking():
                dist.all_reduce(values)
        return values

    def gather[Item](self, item: Item) -> list[Item]:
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

    def standardise(self, values: Tensor) -> Tensor:
        """By the mean and spread of everyone's values together."""
        sums = torch.stack([values.new_tensor(values.numel()), values.sum(), values.square().sum()])
        _, mean, square = (sums := self.sum(sums)) / sums[0]
        return (values - mean) / ((square - mean**2).relu().sqrt() + 1e-5)

    def vote(self, event: str, quorum: int) -> None:
        """Report an event. It has happened once `quorum` ranks have."""
        with self._talking():
            if self._store.add(f"votes for {event}", 1) == quorum:
                self._store.set(event, "")

    def has_happened(self, event: str) -> bool:
        """Without waiting, and without writing: a store in a file would grow with every look."""
        with self._talking():
            return self._store.check([event])

    def forget(self, event: str) -> None:
        with self._talking():
            for key in (event, f"votes for {event}") if self.leads else ():
                self._store.delete_key(key)

    def leave(self) -> None:
        if self._heartbeat:
            self._heartbeat.stop()
            dist.destroy_process_group()
