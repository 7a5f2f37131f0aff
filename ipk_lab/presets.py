"""Find presets and shipped weights, and read YAML configs."""

from importlib import resources
from pathlib import Path
from typing import Any

import yaml

from ipk.errors import UsageError
from ipk_lab.options import flatten, suggestion

CONFIGS = Path(str(resources.files("ipk_lab.configs")))
MAX_CONFIG_BYTES = 1 << 20


def preset_names() -> list[str]:
    return sorted(f"{path.parent.name}/{path.stem}" for path in CONFIGS.glob("*/*.yaml"))


def shipped_agents() -> dict[str, Path]:
    return {path.stem: path for path in CONFIGS.glob("weights/*.safetensors")}


def read_preset(
    name: str, folder: Path = Path(), extended_by: tuple[Path, ...] = ()
) -> dict[str, Any]:
    """A preset or a YAML file as dotted names and values, over those of the one it `extends`."""
    path = CONFIGS / f"{name}.yaml" if name in preset_names() else folder / name
    if not path.is_file():
        hint = suggestion(name, preset_names()) or f" The presets are {', '.join(preset_names())}."
        raise UsageError(f"There is no preset or file {name}.{hint}")
    if path.resolve() in extended_by:
        raise UsageError(f"{path} extends itself.")
    values = read_yaml(path)
    base = values.pop("extends", None)
    return (
        read_preset(str(base), path.parent, (*extended_by, path.resolve())) if base else {}
    ) | values


def read_yaml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise UsageError(f"{path} is larger than 1 MiB, so it is not a config.")
    try:
        values = yaml.safe_load(path.read_bytes())
        if isinstance(values, dict):
            return dict(flatten(values))
    except (yaml.YAMLError, RecursionError) as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    raise UsageError(f"{path} must hold settings as lines of 'name: value'.")
