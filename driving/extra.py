"""Import the libraries of the `driving` extra only when they are needed."""

import importlib
from typing import Any

from ipk.errors import UsageError


def require(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UsageError(
            f"This needs the extra: pip install 'ipk-nav[driving]' ({error})."
        ) from None
