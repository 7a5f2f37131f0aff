"""`ipk scenes`."""

import os
import shlex
from argparse import ArgumentParser, ArgumentTypeError
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from habitat_ext.episodes import write_episodes
from habitat_ext.generate.dataset import write_house
from habitat_ext.generate.sampling import sample_episodes
from habitat_ext.generate.splits import EVALUATION_SIZE, TRAIN_SIZE, HouseSplit
from habitat_ext.scenes import open_navmesh
from habitat_ext.task import Task
from ipk.errors import UsageError
from ipk_lab.display import console, progress_bar

EPISODES_FOR_A_MESH = 100


def run(arguments: list[str]) -> None:
    parser = ArgumentParser(
        "ipk scenes",
        description="Generate houses in Habitat's layout, or episodes for your own meshes.",
    )
    parser.add_argument(
        "meshes",
        nargs="*",
        type=Path,
        metavar="MESH",
        help="your scenes; without any, houses are generated",
    )
    parser.add_argument(
        "--out", type=Path, required=True, help="a data folder; with meshes, a FILE.json.gz"
    )
    for split, (houses, _) in (
        ("train", TRAIN_SIZE),
        ("tuning", EVALUATION_SIZE),
        ("val", EVALUATION_SIZE),
    ):
        parser.add_argument(
            f"--{split}",
            type=_count,
            default=houses,
            metavar="N",
            help=f"{split} houses ({houses})",
        )
    usual = f"train {TRAIN_SIZE[1]}, others {EVALUATION_SIZE[1]}, meshes {EPISODES_FOR_A_MESH}"
    parser.add_argument(
        "--episodes", type=_count, metavar="N", help=f"episodes in each scene ({usual})"
    )
    parser.add_argument("--seed", type=_count, default=0)
    parser.add_argument(
        "--agent-radius",
        type=float,
        default=Task.agent_radius,
        metavar="M",
        help="with meshes (%(default)s)",
    )
    parser.add_argument(
        "--agent-height",
        type=float,
        default=Task.agent_height,
        metavar="M",
        help="with meshes (%(default)s)",
    )
    options = parser.parse_args(arguments)
    body = Task(agent_radius=options.agent_radius, agent_height=options.agent_height)
    if options.episodes == 0:
        raise UsageError("--episodes must be at least 1.")
    if options.meshes:
        _episodes_for(
            options.meshes, options.out, options.episodes or EPISODES_FOR_A_MESH, body, options.seed
        )
    elif body != Task():
        raise UsageError(
            "Houses are generated for Habitat's agent; the size options are for your meshes."
        )
    else:
        counts = {name: getattr(options, name) for name in ("train", "tuning", "val")}
        _houses(
            [
                HouseSplit.standard(options.out, name, count, options.episodes, options.seed)
                for name, count in counts.items()
                if count
            ]
        )


def _count(text: str) -> int:
    if not text.isdigit():
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _houses(splits: list[HouseSplit]) -> None:
    for split in splits:
        if split.episode_file.exists():
            raise UsageError(f"{split.episode_file} exists already. Choose another --out.")
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for split in splits:
            with progress_bar(split.name, split.houses) as show:
                for _ in pool.map(partial(write_house, split), range(split.houses)):
                    show(advance=1)
            write_episodes(split.episode_file, [])
            flags = _flags(split.episode_file, split.scenes)
            console.print(f"{split.houses} {split.name} houses: {flags}")


def _episodes_for(meshes: list[Path], out: Path, count: int, body: Task, seed: int) -> None:
    if not out.name.endswith(".json.gz"):
        raise UsageError(
            f"With meshes, --out names the episode file, which ends in .json.gz, not {out}."
        )
    if out.exists():
        raise UsageError(f"{out} exists already. Choose another --out.")
    if missing := [str(mesh) for mesh in meshes if not mesh.is_file()]:
        raise UsageError(f"These meshes do not exist: {', '.join(missing)}.")
    scenes = Path(os.path.commonpath([mesh.absolute().parent for mesh in meshes]))
    random, entries = np.random.default_rng(seed), []
    for mesh in meshes:
        navmesh = open_navmesh(mesh, body.agent_radius, body.agent_height)
        entries += sample_episodes(
            navmesh, mesh.absolute().relative_to(scenes).as_posix(), count, random
        )
    write_episodes(out, entries)
    console.print(f"{len(entries)} episodes: {_flags(out, scenes)}")


def _flags(episodes: Path, scenes: Path) -> str:
    return shlex.join(["--episodes", str(episodes), "--scenes", str(scenes)])
