"""The errors that are not bugs, and so end a command with a message instead of a traceback."""

from habitat_ext.errors import DataError
from ipk.errors import DivergedError, UsageError

REPORTED_ERRORS = DataError, DivergedError, UsageError, OSError
