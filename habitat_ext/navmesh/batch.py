"""Moves and geodesics for many agents at once, each on its own navmesh."""

from typing import Any

import numpy as np
from numba import prange
from numba.typed import List
from numpy.typing import NDArray

from habitat_ext.kernels import kernel, parallel_kernel
from habitat_ext.navmesh.geometry import point_at, store_point
from habitat_ext.navmesh.mesh import NavMesh
from habitat_ext.navmesh.path import geodesic
from habitat_ext.navmesh.walk import walk

Points = NDArray[np.float32]


# Numba compiles a typed list's own methods anew in every process; these two are cached.
@kernel
def navmesh_slots(navmesh: NavMesh, count: int) -> Any:
    return List([navmesh for _ in range(count)])


@kernel
def set_navmesh(slots: Any, index: int, navmesh: NavMesh) -> None:
    slots[index] = navmesh


@kernel
def walk_all(
    slots: Any, agents: NDArray[np.int64], starts: Points, targets: Points, sliding: bool
) -> Points:
    ends = np.empty_like(starts)
    for row, agent in enumerate(agents):
        end = walk(slots[agent], point_at(starts, row), point_at(targets, row), sliding)
        store_point(ends, row, end)
    return ends


@parallel_kernel
def geodesics(slots: Any, agents: NDArray[np.int64], starts: Points, goals: Points) -> Points:
    lengths = np.empty(len(agents), np.float32)
    for row in prange(len(agents)):
        lengths[row] = geodesic(slots[agents[row]], point_at(starts, row), point_at(goals, row))
    return lengths
