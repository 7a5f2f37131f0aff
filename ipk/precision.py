"""Mixed precision: while a run learns, ResNets and wide layers multiply in bfloat16."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

_settings = [False]


def is_mixed() -> bool:
    return _settings[-1]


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
    _settings.append(enabled)
    try:
        yield
    finally:
        _settings.pop()
