"""Store nested dicts and lists of tensors, arrays and plain values as one safetensors file."""

import json
import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from ipk.errors import UsageError

FORMAT_VERSION = 1
_KEY = "ipk"


class DamagedError(UsageError):
    """The file is not whole, or never was a checkpoint."""


def save(path: Path, content: dict[str, Any]) -> None:
    """The file is either as it was or whole, whenever the process dies."""
    tensors: dict[str, Tensor] = {}
    layout = json.dumps(_split(content, "", tensors))
    header = {"version": FORMAT_VERSION, "layout": layout, "checksum": _checksum(layout, tensors)}
    write_atomically(path, safetensors.torch.save(tensors, {_KEY: json.dumps(header)}))


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def load(path: Path) -> dict[str, Any]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[_KEY])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        is_newer = header["version"] > FORMAT_VERSION
        is_whole = is_newer or header["checksum"] == _checksum(header["layout"], tensors)
    except safetensors.SafetensorError, KeyError, TypeError, ValueError:
        raise DamagedError(f"{path} is not a checkpoint of ipk-nav, or it is cut short.") from None
    if is_newer:
        raise UsageError(f"{path} has format {header['version']}: upgrade ipk-nav to open it.")
    if not is_whole:
        raise DamagedError(f"{path} is damaged: its checksum does not match.")
    return _join(json.loads(header["layout"]), tensors)


def _checksum(layout: str, tensors: dict[str, Tensor]) -> int:
    checksum = zlib.crc32(layout.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].numpy().tobytes(), checksum)
    return checksum


def _split(value: Any, name: str, tensors: dict[str, Tensor]) -> Any:
    """Move a value's tensors and arrays into `tensors`, and describe the rest for JSON."""
    if isinstance(value, Tensor | np.ndarray):
        copy = value.detach() if isinstance(value, Tensor) else torch.from_numpy(value.copy())
        tensors[name] = copy.to("cpu", memory_format=torch.contiguous_format, copy=True)
        return {"tensor" if isinstance(value, Tensor) else "array": name}
    if isinstance(value, dict):  # as pairs, since keys may be numbers
        return {
            "dict": [[key, _split(item, f"{name}/{key}", tensors)] for key, item in value.items()]
        }
    if isinstance(value, list | tuple):
        return [_split(item, f"{name}/{index}", tensors) for index, item in enumerate(value)]
    return value


def _join(layout: Any, tensors: dict[str, Tensor]) -> Any:
    match layout:
        case {"tensor": name}:
            return tensors[name]
        case {"array": name}:
            return tensors[name].numpy()
        case {"dict": pairs}:
            return {key: _join(item, tensors) for key, item in pairs}
        case list():
            return [_join(item, tensors) for item in layout]
    return layout
