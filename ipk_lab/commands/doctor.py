"""`ipk doctor`."""

import platform
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import torch

from habitat_ext.datasets import open_episodes
from habitat_ext.errors import DataError, SimulatorError
from habitat_ext.protocols import Protocol
from habitat_ext.simulator import Backend
from habitat_ext.storage import cache_folder
from habitat_ext.vector_env import PointNavVectorEnv
from ipk.errors import UsageError
from ipk_lab.display import console
from ipk_lab.errors import message_for
from ipk_lab.machine import choose_device, cores
from ipk_lab.options import parse

USAGE = """ipk doctor [--OPTION VALUE ...]

Check this machine, and every scene of --episodes."""
EXTRAS = {
    "cuda": ("numba_cuda",),
    "driving": ("casadi", "highway_env", "libsumo", "sumo", "sumolib"),
    "onnx": ("onnx", "onnxruntime", "onnxscript"),
}
ONE_HOUSE = "houses:val:1"
TRIED_EPISODES = 20


@dataclass(frozen=True)
class DoctorConfig:
    """What to check.

    Args:
        episodes: An episode file, or generated houses as houses:SPLIT[:COUNT].
        scenes: The folder of the episodes' scenes.
        only_scenes: Check these scenes alone.
        backend: The simulator that opens them.
        protocol: The body and camera to open them with.
        device: cpu, cuda or cuda:N.
    """

    episodes: str = ONE_HOUSE
    scenes: str = "data/scene_datasets"
    only_scenes: list[str] | None = None
    backend: Backend = "builtin"
    protocol: Protocol = "standard"
    device: str = "cpu"


def run(arguments: list[str]) -> None:
    config = parse(DoctorConfig, {}, arguments, USAGE)
    scenes: list[str] = []

    def episodes() -> str:
        scenes.extend(
            open_episodes(config.episodes, Path(config.scenes), config.only_scenes).scenes
        )
        return f"{config.episodes}; scenes: {len(scenes)}"

    checks: dict[str, Callable[[], str]] = {"versions": _versions, "cache": _cache}
    checks |= {"device": partial(_device, config.device)}
    checks |= {f"extra {name}": partial(_extra, name) for name in EXTRAS}
    checks |= {"Habitat": partial(_habitat, config), "episodes": episodes}
    passed = [_passes(name, check) for name, check in checks.items()]
    passed += [_passes(f"scene {name}", partial(_scene, config, name)) for name in scenes]
    if not all(passed):
        raise UsageError(f"{passed.count(False)} of {len(passed)} checks failed.")


def _passes(name: str, check: Callable[[], str]) -> bool:
    try:
        console.print(f"{name}: {check()}")
    except Exception as error:
        console.print(f"{name}: FAILED. {message_for(error)}")
        return False
    return True


def _versions() -> str:
    packages = (f"{name} {metadata.version(name)}" for name in ("ipk-nav", "torch", "numba"))
    return f"Python {platform.python_version()}, {', '.join(packages)}"


def _cache() -> str:
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(f"{error}. Set IPK_CACHE to a folder that you can write in.") from None
    return str(folder)


def _device(name: str) -> str:
    torch.ones(1, device=choose_device(name)).sum().item()
    gpus = ", ".join(map(torch.cuda.get_device_name, range(torch.cuda.device_count())))
    no_gpu = "no GPU" if torch.version.cuda else "a torch without CUDA"
    return f"{name} works. Here are {cores()} cores and {gpus or no_gpu}."


def _extra(name: str) -> str:
    if all(map(find_spec, EXTRAS[name])):
        return "installed"
    return f"not installed. To add it: pip install 'ipk-nav[{name}]'"


def _habitat(config: DoctorConfig) -> str:
    if not find_spec("habitat_sim"):
        return "not installed. Only --backend habitat and submissions need it: see docs/habitat.md."
    try:
        house = replace(config, episodes=ONE_HOUSE, backend="habitat", protocol="standard")
        _scene(house, None)
    except SimulatorError as error:
        fix = "Without a GPU it needs Mesa's EGL: in Debian, libegl1 and libgl1-mesa-dri."
        raise UsageError(f"{error}\n  {fix}") from None
    return "habitat-sim renders" + ", but habitat-lab is not installed" * (not find_spec("habitat"))


def _scene(config: DoctorConfig, scene: str | None) -> str:
    gpu = choose_device(config.device).index if config.device != "cpu" else -1
    data = config.episodes, config.scenes, [scene] if scene else None, config.backend
    with closing(PointNavVectorEnv(1, *data, gpu=gpu, protocol=config.protocol)) as env:
        episodes = env.episode_set.of_scene(env.episode_set.scenes[0])
        tried = [episodes[index] for index in range(min(len(episodes), TRIED_EPISODES))]
        usable = [episode for episode in tried if env.navigation.begin(0, episode)]
        if not usable:
            raise DataError(f"None of its first {len(tried)} episodes has a path to its goal.")
        if not env.reset(options={"episodes": usable})[0]["depth"].any():
            raise DataError("The camera sees nothing at a start. Is the mesh's up axis right?")
    return (
        f"renders. Episodes: {len(episodes):,}; of {len(tried)} tried, {len(usable)} have a path."
    )
