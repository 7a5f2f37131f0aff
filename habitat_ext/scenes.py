"""Open a scene's navmesh and drawable model. What is costly to make is kept on disk by content."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from habitat_ext.errors import DataError
from habitat_ext.mesh_check import reading, require_size
from habitat_ext.mesh_file import read_mesh
from habitat_ext.navmesh.file import encode_navmesh, read_navmesh
from habitat_ext.navmesh.mesh import NavMesh, NavMeshSettings
from habitat_ext.render.model import Model, build_model, decode_model, encode_model
from habitat_ext.stage import stage_rotation
from habitat_ext.storage import cache_folder, source_digest, write_atomically


def navmesh_file(mesh: Path, agent_radius: float, agent_height: float) -> Path:
    """The file beside the mesh if it was built for this agent, and else one that we build."""
    wanted = NavMeshSettings(agent_radius=agent_radius, agent_height=agent_height)
    beside = mesh.with_suffix(".navmesh")
    if beside.is_file():
        found = read_navmesh(beside)[1]
        if replace(found, agent_radius=agent_radius, agent_height=agent_height) == found:
            return beside
    built = cache_folder("navmeshes", _fingerprint(mesh, "navmesh", repr(wanted)) + ".navmesh")
    if not built.is_file():
        from habitat_ext.navmesh.build import build_navmesh

        triangles = read_mesh(mesh, stage_rotation(mesh)).triangles
        try:
            write_atomically(built, encode_navmesh(build_navmesh(triangles, wanted), wanted))
        except DataError as error:
            raise DataError(f"Cannot build a navmesh for {mesh}: {error}") from None
    return built


def open_navmesh(mesh: Path, agent_radius: float, agent_height: float) -> NavMesh:
    return read_navmesh(navmesh_file(mesh, agent_radius, agent_height))[0]


def open_model(mesh: Path) -> Model:
    prepared = cache_folder("models", _fingerprint(mesh, "render") + ".model")
    if not prepared.is_file():
        content = read_mesh(mesh, stage_rotation(mesh))
        with reading(mesh):  # textures are decoded only now
            model = build_model(content)
        write_atomically(prepared, encode_model(model))
    # Mapped, so that processes share one copy and only what is drawn gets read.
    return decode_model(np.asarray(np.memmap(prepared, np.uint8, mode="c")))


def _fingerprint(mesh: Path, maker: str, settings: str = "") -> str:
    with reading(mesh):
        require_size(mesh)
    digest = hashlib.sha256((source_digest(maker, "mesh_file.py") + settings).encode())
    digest.update(stage_rotation(mesh).tobytes())
    with mesh.open("rb") as content:
        while piece := content.read(1 << 20):
            digest.update(piece)
    if mesh.suffix.lower() != ".glb":  # the other formats refer to textures and buffers nearby
        for file in sorted([*mesh.parent.glob("*.*"), *mesh.parent.glob("*/*.*")]):
            if file.suffix.lower() in (".bin", ".mtl", ".png", ".jpg", ".jpeg"):
                digest.update(f"{file.name}{file.stat().st_size}{file.stat().st_mtime_ns}".encode())
    return digest.hexdigest()[:32]
