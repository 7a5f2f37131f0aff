"""Hand one of our agents to habitat-lab."""

import os
from dataclasses import replace
from typing import Any, cast

from habitat_ext.habitat_backend import require_habitat
from habitat_ext.habitat_config import task_from_habitat
from ipk.errors import UsageError
from ipk_lab.agents import build_agent, find_agent, stopping
from ipk_lab.assessment import settings_for, with_prior
from ipk_lab.config import Config, Stop
from ipk_lab.domain import Env
from ipk_lab.machine import choose_device


def habitat_agent(
    agent: str,
    config_file: str,
    *,
    stop: Stop = "own",
    prior: str | None = None,
    device: str = "cpu",
    seed: int = 0,
) -> Any:
    """A `habitat.Agent` for the task in a habitat-lab config. The rest is as in `ipk eval`."""
    require_habitat("habitat")
    import habitat

    from habitat_ext.agent.challenge import HabitatAgent

    if agent == "oracle":
        raise UsageError("The oracle needs the simulator, which a challenge does not hand over.")
    try:
        config = habitat.get_config(os.fspath(config_file)).habitat
    except Exception as error:  # Hydra has many kinds
        raise UsageError(f"habitat-lab 0.3 cannot read the config {config_file}: {error}") from None
    record = with_prior(find_agent(agent), prior)
    task, trained = task_from_habitat(config), settings_for(record, {}).task
    (height, width), (trained_height, trained_width) = task.image_size, trained.image_size
    if height >= trained_height and height * trained_width == width * trained_height:
        task = replace(task, resolution=trained.resolution)
    built = build_agent(record, Config(task=task), cast(Env, None), choose_device(device))
    return HabitatAgent(stopping(built, stop), task, config.task.actions, seed)
