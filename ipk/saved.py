"""Save and load a learner by the names of its parts."""

from typing import Any, ClassVar

from torch import Tensor


class Saved:
    """A part is a tensor, a plain value, or anything with a `state_dict` of its own."""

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
            elif isinstance(part, Tensor):  # in place, since an optimiser may hold it
                part.data = saved[name].to(part.device, copy=True)
            else:
                setattr(self, name, saved[name])
