"""A task's noise, as habitat-sim's own models."""

from typing import Any

from habitat_ext.task import Task

# For each sensor: the task's field, habitat-sim's model, and the model's name for that field.
SENSOR_MODELS = {
    "rgb": ("rgb_noise", "GaussianNoiseModel", "intensity_constant"),
    "depth": ("depth_noise", "RedwoodDepthNoiseModel", "noise_multiplier"),
}


def sensor_noise(task: Task, sensor: str) -> tuple[str, dict[str, float]] | None:
    field, model, argument = SENSOR_MODELS[sensor]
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
