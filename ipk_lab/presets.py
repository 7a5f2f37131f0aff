"""Find presets, studies and shipped weights, and read YAML files."""

from importlib import resources
from pathlib import Path
from typing import Any, Literal

import yaml

from ipk.errors import UsageError
from ipk_lab.options import flatten, suggestion
from ipk_lab.protocols import with_protocol

CONFIGS = Path(str(resources.files("ipk_lab.configs")))
MAX_CONFIG_BYTES, MAX_CONFIG_VALUES = 1 << 20, 100_000
Kind = Literal["preset", "study"]


def _shipped(kind: Kind) -> dict[str, Path]:
    files = sorted(CONFIGS.glob("*/*.yaml"))
    if kind == "study":
        return {file.stem: file for file in files if file.parent.name == "studies"}
    return {f"{f.parent.name}/{f.stem}": f for f in files if f.parent.name != "studies"}


def shipped_names(kind: Kind) -> list[str]:
    return list(_shipped(kind))


def shipped_agents() -> dict[str, Path]:
    return {path.stem: path for path in CONFIGS.glob("weights/*.safetensors")}


def locate(name: str, kind: Kind, folder: Path = Path()) -> Path:
    path = _shipped(kind).get(name, folder / name)
    if not path.is_file():
        known = shipped_names(kind)
        hint = suggestion(name, known) or f" These are shipped: {', '.join(known)}."
        raise UsageError(f"There is no {kind} or file {name}.{hint}")
    return path


def read_preset(name: str, extended_by: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A preset or a YAML file, as dotted names and values."""
    path = locate(name, "preset", extended_by[-1].parent if extended_by else Path())
    if path.resolve() in extended_by:
        raise UsageError(f"{path} extends itself.")
    return with_base(dict(flatten(read_yaml(path))), path, extended_by)


def with_base(
    values: dict[str, Any], path: Path, extended_by: tuple[Path, ...] = ()
) -> dict[str, Any]:
    """The values from the file at `path`, over those of the preset that they say they extend."""
    base = values.get("extends")
    inherited = read_preset(str(base), (*extended_by, path.resolve())) if base else {}
    own = {name: value for name, value in values.items() if name != "extends"}
    return inherited | with_protocol(own)


class _Loader(yaml.SafeLoader):
    """Refuses a name that is given twice, where PyYAML would keep the last without a word."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} gives {name} a second time")
            seen.add(name)
        return super().construct_mapping(node, deep)

    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases can make a small file stand for an endless one."""
        waiting: list[Any] = [node]
        for _ in range(MAX_CONFIG_VALUES):
            if not waiting:
                return super().construct_document(node)
            if not isinstance(item := waiting.pop(), yaml.ScalarNode):
                waiting += item if isinstance(item, tuple) else item.value
            if len(waiting) > MAX_CONFIG_VALUES:
                break
        raise yaml.YAMLError(f"with its aliases it has over {MAX_CONFIG_VALUES:,} values")


def read_yaml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise UsageError(f"{path} is larger than 1 MiB, so it is not a config.")
    try:
        with path.open("rb") as file:
            values = yaml.load(file, _Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise UsageError(f"{path} must hold settings as lines of 'name: value'.")
    return values
