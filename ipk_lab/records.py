"""From an agent's name or file to its record.

A record describes an agent in full: its config, its weights, and the record of its prior. So an
agent's file needs no other file, and stays valid when its prior's run is moved or trained on.
"""

import runpy
import sys
from pathlib import Path
from typing import Any

from baselines.ddppo.foreign import import_checkpoint
from baselines.ddppo.torch_file import is_torch_file
from ipk import checkpoint
from ipk.errors import UsageError
from ipk_lab.config import Config
from ipk_lab.options import as_plain, flatten, parse, suggestion
from ipk_lab.presets import shipped_agents

Record = dict[str, Any]
AGENT_FILE = "agent.safetensors"
NAMED = ("rule", "mpc", "oracle")
_DESIGN = (
    "learner",
    "env",
    "prior",
    "protocol",
    "task.",
    "senses.",
    "left_turn.",
    "tracking.",
    "controllers.",
)
_OFF_POLICY_DESIGN = (
    "navigator.",
    "sac.hidden",
    "ddqn.hidden",
    "ddqn.pool_rows",
    "ipk.floor",
    "ipk.combination",
    "ipk.reverse",
)


def names_function(name: str | None) -> bool:
    return ".py:" in (name or "")


def refuse_stored_code(name: str | None, flags: list[str]) -> None:
    """Finding a function runs its file, so its name may come only from the command line."""
    if names_function(name) and not any(flag.endswith(str(name)) for flag in flags):
        raise UsageError(f"A YAML file cannot run code: name {name} on the command line instead.")


def find_agent(name: str, protocol: str | None = None) -> Record:
    """A shipped agent's name stands for the one that was trained for the protocol, if any was."""
    if name in NAMED:
        return {"name": name}
    if names_function(name):
        file, _, function = name.rpartition(":")
        sys.path.append(str(Path(file).resolve().parent))  # for the modules beside it
        controller = runpy.run_path(file).get(function)
        if not callable(controller):
            raise UsageError(f"{file} defines no function {function}.")
        return {"name": name, "controller": controller}
    shipped = shipped_agents()
    path = shipped.get(f"{name}_{protocol}") or shipped.get(name, Path(name))
    if path.is_dir():
        path /= AGENT_FILE
        if not path.is_file():
            raise UsageError(
                f"{name} is not a run that has saved an agent: it has no {AGENT_FILE}."
            )
    if not path.is_file():
        known = [*shipped, *NAMED]
        hint = (
            suggestion(name, known)
            or f" Give a run folder, a checkpoint, or one of {', '.join(known)}."
        )
        raise UsageError(f"There is no agent {name}.{hint}")
    if path.suffix == ".py":
        raise UsageError(f"Name the controller in it too, as {name}:FUNCTION.")
    if is_torch_file(path):
        task, network, weights, steps = import_checkpoint(path)
        config = as_plain(Config(task=task, network=network))
        return {"name": name, "config": config, "weights": weights, "steps": steps, "prior": None}
    content = checkpoint.load(path)
    if "agent" not in content:
        raise UsageError(f"{path} holds no agent.")
    return content["agent"] | {"name": name}


def storable(record: Record | None) -> Record | None:
    return record and {name: value for name, value in record.items() if name != "controller"}


def steps_behind(record: Record | None) -> int:
    """The training steps that went into an agent, its priors' included."""
    return record.get("steps", 0) + steps_behind(record.get("prior")) if record else 0


def stored_config(record: Record) -> Config:
    """The settings that shape a trained agent. Those that only shaped its training are left out."""
    values = dict(flatten(record["config"]))
    design = _DESIGN + (("network.",) if values["learner"] == "ddppo" else _OFF_POLICY_DESIGN)
    return parse(Config, {name: value for name, value in values.items() if name.startswith(design)})


def has_styles(record: Record) -> bool:
    config = record.get("config", {})
    return config.get("learner") == "mdsac" and len(set(config["mdsac"]["sigmas"])) > 1
