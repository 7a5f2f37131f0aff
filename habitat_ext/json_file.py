"""Read Habitat's JSON files, gzipped or not."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

from habitat_ext.errors import DataError

MAX_JSON_BYTES = 2**30
_GZIP = b"\x1f\x8b"


def read_start(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as file:  # browsers unzip a download, and may leave its name
            return (gzip.open(file) if file.peek(2)[:2] == _GZIP else file).read(size)
    except FileNotFoundError:
        raise DataError(f"The file {path} does not exist.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"Cannot read {path}: {error}.") from None


def read_json(path: Path) -> dict[str, Any]:
    content = read_start(path, MAX_JSON_BYTES + 1)
    if len(content) > MAX_JSON_BYTES:
        raise DataError(f"{path} holds more than 1 GiB of JSON. Split it into one file a scene.")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not JSON: {error}.") from None
    if not isinstance(document, dict):
        raise DataError(
            f"{path} holds a JSON {type(document).__name__}, where an object is needed."
        )
    return document
