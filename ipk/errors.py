"""The errors that are reported to users without a traceback."""

import math


class UsageError(ValueError):
    """A setting or file cannot be used; the message says why."""


class DivergedError(ArithmeticError):
    """Training produced a number that is not finite."""


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        value = getattr(settings, name)
        if not all(
            0 < each < math.inf for each in (value if isinstance(value, tuple) else [value])
        ):
            raise UsageError(f"The setting {name} must be positive, not {value}.")


def require_fraction(settings: object, *names: str) -> None:
    for name in names:
        if not 0 <= (value := getattr(settings, name)) <= 1:
            raise UsageError(f"The setting {name} must be from 0 to 1, not {value}.")


def require_finite(metrics: dict[str, float]) -> None:
    for name, value in metrics.items():
        if not math.isfinite(value):
            raise DivergedError(f"Training diverged: {name} became {value}.")
