"""Save and load a learner by the names of its parts."""

from typing import Any, ClassVar

from torch import Tensor


def _restore(part: Tensor, stored: Tensor) -> None:
    """In place, since an optimiser or a CUDA graph may hold it."""
    if part.shape != stored.shape:
        part.resize_(stored.shape)
    part.detach().copy_(stored)


class Saved:
    """A part is a tensor or a list of them, a plain value, or anything with a `state_dict`."""

    PARTS: ClassVar[tuple[str, ...]]

    def state_dict(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in self.PARTS}
        return {
            name: part.state_dict() if hasattr(part, "state_dict") else part
            for name, part in parts.items()
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        for name in self.PARTS:
            part = getattr(self, name)
            if hasattr(part, "load_state_dict"):
                part.load_state_dict(saved[name])
            elif isinstance(part, Tensor):
                _restore(part, saved[name])
            elif isinstance(part, list) and part and isinstance(part[0], Tensor):
                for each, stored in zip(part, saved[name], strict=True):
                    _restore(each, stored)
            else:
                setattr(self, name, saved[name])
