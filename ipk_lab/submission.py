"""Hand one of our agents to habitat-lab."""

import os
from dataclasses import asdict
from typing import Any, cast

from habitat_ext.agent.senses import Senses
from habitat_ext.habitat_backend import require_habitat
from habitat_ext.habitat_config import task_from_habitat
from habitat_ext.protocols import protocol_by_camera
from ipk.errors import UsageError
from ipk_lab.agents import build_agent, stopping
from ipk_lab.assessment import settings_for, with_prior
from ipk_lab.config import Config, Stop
from ipk_lab.domain import Env
from ipk_lab.machine import choose_device
from ipk_lab.records import find_agent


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

    import habitat_ext.lab_simulator  # noqa: F401
    from habitat_ext.agent.challenge import HabitatAgent

    if agent == "oracle":
        raise UsageError("The oracle needs the simulator, which a challenge does not hand over.")
    try:
        config = habitat.get_config(os.fspath(config_file)).habitat
    except Exception as error:  # Hydra has many kinds
        raise UsageError(f"habitat-lab 0.3 cannot read the config {config_file}: {error}") from None
    task = task_from_habitat(config)
    protocol = protocol_by_camera(task)
    record = with_prior(find_agent(agent, protocol), prior)
    fields = {f"task.{name}": value for name, value in asdict(task).items()}
    senses = settings_for(record, {"protocol": protocol} | fields).senses
    world = Config(task=task, senses=senses)
    built = build_agent(record, world, cast(Env, None), choose_device(device))
    return HabitatAgent(stopping(built, stop), Senses(task, senses), config.task.actions, seed)
