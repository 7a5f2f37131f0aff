"""A task's noise, as habitat-sim's own models."""

from typing import Any, NamedTuple

from habitat_ext.task import Task


class SensorModel(NamedTuple):
    field: str  # of the task
    name: str
    argument: str  # the model's name for that field
    default: float


SENSOR_MODELS = {
    "rgb": SensorModel("rgb_noise", "GaussianNoiseModel", "intensity_constant", 0.2),
    "depth": SensorModel("depth_noise", "RedwoodDepthNoiseModel", "noise_multiplier", 1.0),
}


def sensor_noise(task: Task, sensor: str) -> tuple[str, dict[str, float]] | None:
    field, model, argument, _ = SENSOR_MODELS[sensor]
    return (model, {argument: getattr(task, field)}) if getattr(task, field) else None


def noisy_actions(task: Task) -> dict[str, Any]:
    """An `ActionSpec` for each of Habitat's three moves."""
    import habitat_sim

    turn = task.turn_angle
    return {
        name: habitat_sim.ActionSpec(
            f"pyrobot_noisy_{name}",
            habitat_sim.PyRobotNoisyActuationSpec(
                amount,
                robot="LoCoBot",
                controller="Proportional",
                noise_multiplier=task.motion_noise,
            ),
        )
        for name, amount in {
            "move_forward": task.forward_step,
            "turn_left": turn,
            "turn_right": turn,
        }.items()
    }
