"""The errors that are not bugs, and so end a command with a message instead of a traceback."""

from habitat_ext.errors import DataError
from ipk.errors import DivergedError, UsageError

_TORCH_OUT_OF_MEMORY = "can't allocate memory", "CUDA out of memory"


def message_for(error: Exception) -> str:
    """Raises the error again if it is a bug."""
    if isinstance(error, DataError | DivergedError | UsageError | OSError):
        return str(error)
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in _TORCH_OUT_OF_MEMORY):
        advice = "Ask for fewer environments, or smaller images, buffers or networks."
        return f"There is not enough memory. {advice} ({error})"
    raise error
