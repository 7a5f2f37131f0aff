"""Which way is up in a scene's mesh, by Habitat's rules."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from habitat_ext.errors import DataError
from habitat_ext.json_file import read_json

_Y_UP = {"up": (0, 1, 0), "front": (0, 0, -1)}
_Z_UP = {"up": (0, 0, 1), "front": (0, 1, 0)}
_DATASET_LEVELS = 3  # HM3D's config lies two folders above each mesh


def stage_rotation(mesh: Path) -> NDArray[Any]:
    """The matrix that takes the file's axes to Habitat's."""
    frame: dict[str, Any] = dict(_Z_UP if mesh.suffix == ".glb" else _Y_UP)
    config = mesh
    try:
        if datasets := dataset_configs(mesh):
            config = datasets[0]
            frame |= read_json(config).get("stages", {}).get("default_attributes", {})
        if (stage := mesh.with_suffix(".stage_config.json")).is_file():
            config = stage
            frame |= read_json(config)
        up, front = (np.array(frame[axis], float).reshape(3) for axis in ("up", "front"))
    except DataError:
        raise
    except AttributeError, TypeError, ValueError:
        raise DataError(f"{config} does not give 'up' and 'front' as three numbers each.") from None
    rotation = np.stack([np.cross(front, up), up, -front])
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-4):
        raise DataError(f"In {config}, 'up' and 'front' must be unit vectors at a right angle.")
    return rotation


def dataset_configs(mesh: Path) -> list[Path]:
    """The dataset configs above a mesh that list it as a stage, the nearest first."""
    return [
        config
        for folder in mesh.absolute().parents[:_DATASET_LEVELS]
        for config in sorted(folder.glob("*.scene_dataset_config.json"))
        for pattern in read_json(config).get("stages", {}).get("paths", {}).get(mesh.suffix, [])
        if any(path.absolute().match(str(folder / pattern)) for path in (mesh, mesh.parent))
    ]
