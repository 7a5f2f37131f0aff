"""Read what `torch.save` wrote as plain data, without importing or calling anything it names.

`torch.load` either runs a file's pickles or refuses it, and Habitat's checkpoints pickle their
configs.
"""

import io
import math
import pickle
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import torch
from torch import Tensor

from ipk.errors import UsageError

MAX_BYTES = 2**31
_LEGACY_START = b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19"
_TYPES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}


class _Inert(dict[Any, Any]):
    """Stands in for every class and function in a pickle, and keeps what it is given."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __call__(self, *arguments: Any) -> _Inert:
        return _Inert(*arguments)

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def extend(self, items: Any) -> None:
        """Lists of other kinds hold nothing that is needed."""


# The unpickler in C allocates whatever a damaged index asks for.
class _Unpickler(pickle._Unpickler):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self.types: dict[str, torch.dtype] = {}

    def find_class(self, module: str, name: str) -> type:
        return type(name, (_Inert,), {})

    def persistent_load(self, reference: Any) -> str:
        _, kind, key, *_ = reference
        self.types[key] = _TYPES[kind.__name__]
        return key


def is_torch_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_LEGACY_START)).startswith((b"PK\x03\x04", _LEGACY_START))


def read_torch_file(path: Path) -> Any:
    """Tensors, dicts, lists and values. OmegaConf's and YACS's configs become dicts as well."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError("it is larger than 2 GiB")
        file = io.BytesIO(path.read_bytes())
        content, storages = (_read_zip if file.getvalue()[:2] == b"PK" else _read_legacy)(file)
        return _Simplifier(storages).plain(content)
    except Exception as error:  # a damaged pickle can raise any
        raise UsageError(f"Cannot read the checkpoint {path}: {error!r}.") from None


def _read_zip(file: BinaryIO) -> tuple[Any, dict[str, Tensor]]:
    archive = zipfile.ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ValueError("it unpacks to more than 2 GiB")
    root = archive.namelist()[0].split("/")[0]
    reader = _Unpickler(io.BytesIO(archive.read(f"{root}/data.pkl")))
    return reader.load(), {
        key: _storage(archive.read(f"{root}/data/{key}"), kind)
        for key, kind in reader.types.items()
    }


def _read_legacy(file: BinaryIO) -> tuple[Any, dict[str, Tensor]]:
    """Before torch 1.6: three headers, the content, the storages' order, and the storages."""
    reader = _Unpickler(file)
    *_, content, order = (reader.load() for _ in range(5))
    storages = {}
    for key in order:
        count, kind = int.from_bytes(file.read(8), "little"), reader.types[key]
        storages[key] = _storage(file.read(count * kind.itemsize), kind).view(count)
    return content, storages


def _storage(content: bytes, kind: torch.dtype) -> Tensor:
    return torch.frombuffer(bytearray(content), dtype=kind) if content else torch.empty(0)


class _Simplifier:
    def __init__(self, storages: dict[str, Tensor]) -> None:
        self._storages = storages
        self._done: dict[int, Any] = {}  # shared parts are simplified once

    def plain(self, value: Any) -> Any:
        if id(value) not in self._done:
            self._done[id(value)] = self._simplify(value)
        return self._done[id(value)]

    def _simplify(self, value: Any) -> Any:
        if type(value).__name__ == "_rebuild_tensor_v2":
            key, offset, shape, strides = value.arguments[:4]
            if math.prod(shape) > len(self._storages[key]):
                raise ValueError("a tensor is larger than its data")
            return self._storages[key].as_strided(shape, strides, offset)
        if isinstance(value, _Inert) and isinstance(value.state, dict):
            for omegaconf_field in "_content", "_val":
                if omegaconf_field in value.state:
                    return self.plain(value.state[omegaconf_field])
        if isinstance(value, dict):
            return {key: self.plain(item) for key, item in value.items()}
        return [self.plain(item) for item in value] if isinstance(value, list | tuple) else value
