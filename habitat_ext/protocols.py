"""The tasks of the Habitat challenges, as fields of `Task`."""

from typing import Any, Literal

from habitat_ext.errors import DataError
from habitat_ext.task import Task

Protocol = Literal["standard", "challenge2020", "challenge2021"]

_CHALLENGE = {
    "resolution": (360, 640),
    "hfov": 70.0,
    "camera_height": 0.88,
    "camera_tilt": 0.0,
    "min_depth": 0.1,
    "agent_radius": 0.18,
    "agent_height": 0.88,
    "turn_angle": 30.0,
    "sliding": False,
    "sticky_walls": False,  # as in the releases that the challenges ran on
    "success_distance": 0.36,
    "gps": False,
    "motion_noise": 0.5,
    "rgb_noise": 0.1,
    "depth_noise": 1.0,
}
_PROTOCOLS: dict[str, dict[str, Any]] = {
    "standard": {name: getattr(Task, name) for name in _CHALLENGE},
    "challenge2020": _CHALLENGE,
    "challenge2021": _CHALLENGE | {"camera_tilt": -20.0},
}
_CAMERA = "hfov", "camera_height", "camera_tilt"


def protocol_by_camera(task: Task) -> str | None:
    for name, settings in _PROTOCOLS.items():
        if all(settings[field] == getattr(task, field) for field in _CAMERA):
            return name
    return None


def protocol_settings(name: str) -> dict[str, Any]:
    if name not in _PROTOCOLS:
        raise DataError(f"The protocol must be one of {', '.join(_PROTOCOLS)}, not {name!r}.")
    return _PROTOCOLS[name]
