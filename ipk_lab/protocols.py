"""The option `protocol`, which stands for many others."""

from typing import Any

from habitat_ext.protocols import protocol_settings

_STANDARD_SENSES = {"senses.resolution": None, "senses.stop_distance": None}
_CHALLENGE_SENSES = {"senses.resolution": (36, 64), "senses.stop_distance": 0.2}


def without_shortcuts(protocol: str | None) -> dict[str, Any]:
    """What the challenges' presets ease in training, as an evaluation must have it."""
    if protocol in (None, "standard"):
        return {}
    settings = protocol_settings(str(protocol))
    return {f"task.{name}": settings[name] for name in ("resolution", "gps", "success_distance")}


def with_protocol(values: dict[str, Any]) -> dict[str, Any]:
    """Dotted names and values, over those of the protocol that they name."""
    if not (name := values.get("protocol")):
        return values
    task = {f"task.{field}": value for field, value in protocol_settings(str(name)).items()}
    return task | (_STANDARD_SENSES if name == "standard" else _CHALLENGE_SENSES) | values
