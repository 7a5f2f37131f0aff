"""Scenes that are simple enough to work out by hand."""

import numpy as np
import trimesh

from habitat_ext.episodes import episode_entry, write_episodes

RED = 200, 30, 30


def room():
    """A 10 m square floor at y = 0, and a red wall from x = -5 to 2 whose near face is z = -2."""
    floor = trimesh.creation.box(bounds=[(-5, -0.2, -5), (5, 0, 5)])
    wall = trimesh.creation.box(bounds=[(-5, 0, -2.2), (2, 2.5, -2)])
    floor.visual.vertex_colors = 90, 90, 90
    wall.visual.vertex_colors = RED
    return trimesh.util.concatenate(floor, wall)


def write_room(folder, goals, suffix=".ply"):
    """Episodes from the origin, facing the wall. Returns the environment's arguments."""
    mesh = room()
    if suffix == ".glb":
        mesh.apply_transform(trimesh.transformations.rotation_matrix(np.pi / 2, (1, 0, 0)))
    mesh.export(folder / f"room{suffix}")
    entries = [
        episode_entry(number, f"room{suffix}", np.array([0, 0.2, 0]), 0.0, np.array(goal), 1.0)
        for number, goal in enumerate(goals)
    ]
    write_episodes(folder / "room.json.gz", entries)
    return {"episodes": folder / "room.json.gz", "scenes": folder}
