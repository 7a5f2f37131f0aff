"""Where derived data is kept, and how it is written while other processes read it."""

import functools
import hashlib
import os
import uuid
from pathlib import Path

import platformdirs


def cache_folder(*parts: str) -> Path:
    """A folder for data that can be made again; IPK_CACHE moves it."""
    root = os.environ.get("IPK_CACHE") or platformdirs.user_cache_dir("ipk-nav")
    return Path(root, *parts)


@functools.cache
def source_digest(*sources: str) -> str:
    """Fingerprint modules or subpackages of this package, so that caches follow the code."""
    digest = hashlib.sha256()
    for source in sources:
        path = Path(__file__).parent / source
        for file in sorted(path.glob("*.py")) if path.is_dir() else [path]:
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
