"""The error raised for input that a user can correct."""


class DataError(ValueError):
    """A scene, navmesh, episode set or task setting cannot be used; the message says why."""
