"""The option `protocol`, which stands for many others."""

from typing import Any

from habitat_ext.protocols import protocol_settings

_STANDARD_SENSES = {"senses.resolution": 64, "senses.stop_distance": None}
_CHALLENGE_SENSES = {"senses.resolution": (36, 64), "senses.stop_distance": 0.2}


def with_protocol(values: dict[str, Any]) -> dict[str, Any]:
    """Dotted names and values, over those of the protocol that they name."""
    if not (name := values.get("protocol")):
        return values
    task = {f"task.{field}": value for field, value in protocol_settings(str(name)).items()}
    return task | (_STANDARD_SENSES if name == "standard" else _CHALLENGE_SENSES) | values
