"""Read the task that a habitat-lab config describes."""

import math
from collections.abc import Mapping
from typing import Any

from habitat_ext.errors import DataError
from habitat_ext.habitat_noise import SENSOR_MODELS
from habitat_ext.protocols import protocol_settings
from habitat_ext.task import Task

_CAMERAS = {"HabitatSimRGBSensor": "rgb", "HabitatSimDepthSensor": "depth"}
_HAS_GPS = {"PointGoalWithGPSCompassSensor": True, "PointGoalSensor": False}
_NOISY_MOTION = {"motion_noise": protocol_settings("challenge2020")["motion_noise"]}
# habitat-lab's config has no place for these fields, so the simulator's type stands for them.
SIMULATORS: dict[str, dict[str, Any]] = {
    "ChallengeSim-v0": _NOISY_MOTION | {"sticky_walls": False},
    "StickyChallengeSim-v0": _NOISY_MOTION,
}


def task_from_habitat(habitat: Mapping[str, Any]) -> Task:
    """`habitat` is the config's section of that name."""
    try:
        return _read(habitat)
    except DataError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise DataError(f"The Habitat config is not one of PointNav ({error!r}).") from None


def _read(habitat: Mapping[str, Any]) -> Task:
    simulator, task = habitat["simulator"], habitat["task"]
    (agent,) = simulator["agents"].values()
    goals = {
        _HAS_GPS[sensor["type"]]: (sensor["goal_format"], sensor["dimensionality"])
        for sensor in task["lab_sensors"].values()
        if sensor["type"] in _HAS_GPS
    }
    if goals.get(gps := any(goals)) != ("POLAR", 2):
        raise DataError("The Habitat config needs a polar pointgoal_with_gps_compass or pointgoal.")
    motion = {"forward_step": simulator["forward_step_size"], "turn_angle": simulator["turn_angle"]}
    if "move_forward" not in task["actions"]:
        motion = _velocity_control(task["actions"]["velocity_control"])
    return Task(
        agent_radius=agent["radius"],
        agent_height=agent["height"],
        sliding=simulator["habitat_sim_v0"]["allow_sliding"],
        success_distance=task["measurements"]["success"]["success_distance"],
        max_steps=habitat["environment"]["max_episode_steps"],
        gps=gps,
        **motion,
        **SIMULATORS.get(simulator.get("type"), {}),
        **_cameras(agent["sim_sensors"]),
    )


def _velocity_control(control: Mapping[str, Any]) -> dict[str, Any]:
    (slowest, fastest), (right, left) = control["lin_vel_range"], control["ang_vel_range"]
    if slowest != 0 or right != -left:
        raise DataError("Velocity control must start at speed 0, and turn alike to both sides.")
    seconds = control["time_step"]
    return {
        "actions": "continuous",
        "forward_step": fastest * seconds,
        "turn_angle": left * seconds,
    }


def _cameras(sensors: Mapping[str, Any]) -> dict[str, Any]:
    cameras = {
        _CAMERAS[each["type"]]: each for each in sensors.values() if each["type"] in _CAMERAS
    }
    settings: dict[str, Any] = {"sensors": tuple(sorted(cameras, reverse=True))}
    for sensor, camera in cameras.items():
        (across, height, ahead), (tilt, *other_angles) = camera["position"], camera["orientation"]
        view = {
            "resolution": (camera["height"], camera["width"]),
            "hfov": camera["hfov"],
            "camera_height": height,
            "camera_tilt": round(math.degrees(tilt), 2),
        }
        is_other = any(settings.get(name, value) != value for name, value in view.items())
        if is_other or any([across, ahead, *other_angles]):
            raise DataError("The cameras must be alike, above the agent's centre, facing forward.")
        settings |= view | _noise(sensor, camera)
    if depth := cameras.get("depth"):
        if not depth["normalize_depth"]:
            raise DataError("The Habitat config must normalise depth.")
        settings |= {name: depth[name] for name in ("min_depth", "max_depth")}
    return settings


def _noise(sensor: str, camera: Mapping[str, Any]) -> dict[str, float]:
    """Other noise models are not carried over."""
    model = SENSOR_MODELS[sensor]
    if camera.get("noise_model") != model.name:
        return {}
    return {model.field: camera.get("noise_model_kwargs", {}).get(model.argument, model.default)}
