"""Write a made-up dataset of Matterport3D's size and layout: generated houses, cut up finely."""

import io
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import trimesh
from PIL import Image

from habitat_ext.episodes import SCENE_PREFIX, write_episodes
from habitat_ext.generate.house import build_house
from habitat_ext.generate.sampling import sample_episodes
from habitat_ext.navmesh.build import build_navmesh
from habitat_ext.navmesh.file import encode_navmesh
from habitat_ext.navmesh.mesh import NavMeshSettings

SPLITS = {"train": (61, 82_000), "val": (11, 45)}  # scenes, and episodes in each
TRIANGLES = 1_000_000
TEXTURES, TEXTURE_SIDE = 8, 2048
RIPPLES = np.array([(23, 41, 17), (37, 13, 29), (19, 31, 43)])  # radians a metre
DISTINCT_EPISODES = 2000  # repeated under new ids; drawing all would only take longer


def cut_up(triangles: np.ndarray, wanted: int) -> tuple[np.ndarray, np.ndarray]:
    """Halve the longest edges, then make each piece a patch of 16 faces that share vertices."""
    while len(triangles) < wanted // 16:
        edges = np.linalg.norm(triangles - np.roll(triangles, -1, 1), axis=2)
        count = min(len(triangles) // 3, wanted // 16 - len(triangles))
        rest, long = np.split(edges.max(1).argsort(), [-count])
        a, b, c = (triangles[long, (edges[long].argmax(1) + turn) % 3] for turn in range(3))
        halves = np.stack([a, (a + b) / 2, c], 1), np.stack([(a + b) / 2, b, c], 1)
        triangles = np.concatenate([triangles[rest], *halves])
    weights = np.array([(4 - i - j, i, j) for i in range(5) for j in range(5 - i)]) / 4
    number = {(i, j): n for n, (_, i, j) in enumerate((4 * weights).astype(int).tolist())}
    corners = [[(i, j), (i + 1, j), (i, j + 1)] for i, j in number if i + j < 4]
    corners += [[(i + 1, j), (i + 1, j + 1), (i, j + 1)] for i, j in number if i + j < 3]
    faces = np.array([[number[corner] for corner in face] for face in corners])
    return weights @ triangles, faces


def photograph(random: np.random.Generator) -> Image.Image:
    coarse = random.integers(256, size=(128, 128, 3), dtype=np.uint8)
    jpeg = cv2.imencode(".jpg", cv2.resize(coarse, (TEXTURE_SIDE, TEXTURE_SIDE)))[1]
    return Image.open(io.BytesIO(jpeg))


def write_scan(root: Path, triangles: int = 2 * TRIANGLES) -> dict:
    """One scene that is as fine and as uneven as a scan. Returns the environment's arguments."""
    write_scene(root, "val", 0, triangles, bumps=0.01)
    episodes = root / "datasets/pointnav/mp3d/v1/val/val.json.gz"
    write_episodes(episodes, [])
    scenes = root / "scene_datasets"
    return {"episodes": str(episodes), "scenes": str(scenes), "only_scenes": ["val000"]}


def write_scene(
    root: Path, split: str, index: int, triangles: int = TRIANGLES, bumps: float = 0.0
) -> None:
    random = np.random.default_rng([list(SPLITS).index(split), index])
    name, settings = f"{split}{index:03d}", NavMeshSettings()
    scene_id = f"mp3d/{name}/{name}.glb"
    house = build_house(random).triangles()
    patches, faces = cut_up(house, triangles)
    patches += bumps * np.sin(patches @ RIPPLES)
    scene = trimesh.Scene()
    for part in np.array_split(patches[patches[:, 0, 0].argsort()], TEXTURES):
        x, y, z = part.reshape(-1, 3).T
        material = trimesh.visual.material.PBRMaterial(baseColorTexture=photograph(random))
        visual = trimesh.visual.TextureVisuals(np.column_stack([x + y, z + y]) / 8, material)
        all_faces = (faces + part.shape[1] * np.arange(len(part))[:, None, None]).reshape(-1, 3)
        points = np.column_stack([x, -z, y])
        scene.add_geometry(trimesh.Trimesh(points, all_faces, visual=visual, process=False))
    mesh = root / "scene_datasets" / scene_id
    mesh.parent.mkdir(parents=True, exist_ok=True)
    mesh.write_bytes(trimesh.exchange.gltf.export_glb(scene))

    navmesh = build_navmesh(house, settings)
    mesh.with_suffix(".navmesh").write_bytes(encode_navmesh(navmesh, settings))
    count = SPLITS[split][1]
    drawn = sample_episodes(navmesh, SCENE_PREFIX + scene_id, min(count, DISTINCT_EPISODES), random)
    entries = [drawn[number % len(drawn)] | {"episode_id": str(number)} for number in range(count)]
    write_episodes(root / f"datasets/pointnav/mp3d/v1/{split}/content/{name}.json.gz", entries)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder, which then stands for data/")
    root = parser.parse_args().out
    if root.exists():
        parser.error(f"{root} exists already")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for split, (scenes, _) in SPLITS.items():
            list(pool.map(partial(write_scene, root, split), range(scenes)))
            write_episodes(root / f"datasets/pointnav/mp3d/v1/{split}/{split}.json.gz", [])
