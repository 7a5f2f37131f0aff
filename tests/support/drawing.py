"""Draw a mesh by itself."""

import numpy as np
import trimesh
from PIL import Image

from habitat_ext.builtin import BuiltinSimulator
from habitat_ext.task import Task

QUARTERS = np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]])


def write_poster(path):
    texture = Image.fromarray(QUARTERS.repeat(8, 0).repeat(8, 1))
    material = trimesh.visual.material.SimpleMaterial(texture, diffuse=(255, 255, 255, 255))
    visual = trimesh.visual.TextureVisuals([(0, 0), (1, 0), (1, 1), (0, 1)], material)
    corners = [(-1, -1, -1), (1, -1, -1), (1, 1, -1), (-1, 1, -1)]
    trimesh.Trimesh(corners, [(0, 1, 2), (0, 2, 3)], visual=visual, process=False).export(path)
    return path


def draw(mesh, pose, **settings):
    task = Task(camera_height=0, **settings)
    simulator = BuiltinSimulator(task, 1, None)
    simulator._undrawn[0] = mesh  # these meshes have no floor to build a navmesh on
    spaces = task.observation_space()
    images = {name: np.zeros((1, *spaces[name].shape), spaces[name].dtype) for name in task.sensors}
    simulator.render(np.array([0]), np.array([pose], float), np.array([0]), images)
    return {name: image[0] for name, image in images.items()}
