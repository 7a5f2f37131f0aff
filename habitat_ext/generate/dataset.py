"""Write a generated house: its mesh, its navmesh and its episodes."""

from habitat_ext.episodes import SCENE_PREFIX, write_episodes
from habitat_ext.generate.house import build_house
from habitat_ext.generate.sampling import island_areas, sample_episodes
from habitat_ext.generate.splits import HouseSplit
from habitat_ext.navmesh.build import build_navmesh
from habitat_ext.navmesh.file import encode_navmesh
from habitat_ext.navmesh.mesh import NavMeshSettings
from habitat_ext.storage import write_atomically

LEAST_CONNECTED_SHARE = 0.85  # of the walkable area; the rest is the tops of beds and tables


def write_house(split: HouseSplit, index: int) -> None:
    random, settings = split.random(index), NavMeshSettings()
    while True:
        house = build_house(random)
        navmesh = build_navmesh(house.triangles(), settings)
        areas = island_areas(navmesh)
        if areas.max() >= LEAST_CONNECTED_SHARE * areas.sum():
            break
    mesh = split.scenes / split.scene_id(index)
    write_atomically(mesh, house.to_glb())
    write_atomically(mesh.with_suffix(".navmesh"), encode_navmesh(navmesh, settings))
    episodes = sample_episodes(
        navmesh, SCENE_PREFIX + split.scene_id(index), split.episodes_each, random
    )
    write_episodes(split.shard(index), episodes)  # last, since it marks the house as complete
