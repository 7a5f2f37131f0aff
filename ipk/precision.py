"""Mixed precision: while a run learns, ResNets and wide layers multiply in bfloat16."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch

_is_mixed = ContextVar("is_mixed", default=False)
is_mixed = _is_mixed.get


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.backends.cpu.get_cpu_capability() == "AVX512" and bool(
        torch.cpu._is_avx512_bf16_supported()
    )


@contextmanager
def mixed_precision(enabled: bool) -> Iterator[None]:
    """Unlike under torch's autocast, small layers, outputs and losses stay in float32."""
    token = _is_mixed.set(enabled)
    try:
        yield
    finally:
        _is_mixed.reset(token)
