"""Draw PointNav episodes on any navmesh, as hard as Habitat's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from habitat_ext.episodes import episode_entry
from habitat_ext.errors import DataError
from habitat_ext.navmesh.batch import geodesics, navmesh_slots
from habitat_ext.navmesh.mesh import NavMesh, triangle_areas, triangle_islands

SHORTEST, LONGEST = 1.0, 30.0
NEARLY_STRAIGHT = 1.1  # geodesic over straight line
SAME_FLOOR = 0.5
FLOOR_CHANGE_RATE = 0.1  # Habitat keeps none of these pairs; a few make the stairs matter
LEAST_ISLAND_SHARE = 0.25  # of the largest island, which leaves out beds and tables
CANDIDATES = 256
MAX_FRUITLESS_ROUNDS = 100


def island_areas(navmesh: NavMesh) -> NDArray[Any]:
    islands = triangle_islands(navmesh)
    return np.bincount(islands[islands >= 0], triangle_areas(navmesh.triangles)[islands >= 0])


def sample_points(navmesh: NavMesh, count: int, random: np.random.Generator) -> NDArray[np.float32]:
    """Evenly over the larger islands."""
    areas = island_areas(navmesh)
    large = np.flatnonzero(areas >= LEAST_ISLAND_SHARE * areas.max())
    weights = triangle_areas(navmesh.triangles).astype(float) * np.isin(
        triangle_islands(navmesh), large
    )
    triangles = navmesh.triangles[random.choice(len(weights), count, p=weights / weights.sum())]
    return np.einsum("nc,ncx->nx", random.dirichlet(np.ones(3), count), triangles).astype(
        np.float32, order="C"
    )


def sample_episodes(
    navmesh: NavMesh, scene_id: str, count: int, random: np.random.Generator
) -> list[dict[str, Any]]:
    slots, agents = navmesh_slots(navmesh, 1), np.zeros(CANDIDATES, np.int64)
    entries: list[dict[str, Any]] = []
    fruitless = 0
    while len(entries) < count:
        starts, goals = sample_points(navmesh, 2 * CANDIDATES, random).reshape(2, -1, 3)
        lengths = geodesics(slots, agents, starts, goals)
        detour = lengths / np.linalg.norm(goals - starts, axis=1)
        # Habitat's rate.
        chance = np.where(detour < NEARLY_STRAIGHT, 20 * (detour - 0.98) ** 2, 1.0)
        chance[abs(goals - starts)[:, 1] > SAME_FLOOR] *= FLOOR_CHANGE_RATE
        kept = (lengths >= SHORTEST) & (lengths <= LONGEST) & (random.random(CANDIDATES) < chance)
        for row in np.flatnonzero(kept):
            heading = random.uniform(0, 2 * np.pi)
            entries.append(
                episode_entry(
                    len(entries), scene_id, starts[row], heading, goals[row], lengths[row]
                )
            )
        fruitless = 0 if kept.any() else fruitless + 1
        if fruitless == MAX_FRUITLESS_ROUNDS:
            raise DataError(
                f"{scene_id} has no room for episodes of {SHORTEST:g} to {LONGEST:g} m."
            )
    return entries[:count]
