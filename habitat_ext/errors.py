"""The errors that are reported to users without a traceback."""

from pathlib import Path


class DataError(ValueError):
    """A scene, navmesh, episode set or task setting cannot be used; the message says why."""


class SimulatorError(DataError):
    """habitat-sim failed in a scene; the message holds its own."""

    def __init__(self, message: str, mesh: Path | None = None) -> None:
        super().__init__(message)
        self.mesh = mesh
