"""The everyday waits, with warm caches, and how time and memory grow with ten times the input."""

import os
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.made_up_mp3d import TRIANGLES, write_scan
from habitat_ext.scenes import open_model


def cost(command, *words):
    """The seconds and the peak megabytes of an `ipk` command's second run."""
    for _ in range(2):
        with tempfile.TemporaryDirectory() as out:
            arguments = [sys.executable, "-m", "ipk_lab", *command.split(), *words, "--out", out]
            start, quiet = time.perf_counter(), (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
            child = os.posix_spawn(sys.executable, arguments, os.environ, file_actions=[quiet])
            _, status, usage = os.wait4(child, 0)
        if status:
            sys.exit(f"ipk {command} failed.")
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss // 1024} MB"


def show(command):
    print(f"ipk {command}: {cost(command)}", flush=True)


show("--help")
show("train pointnav/ipk --steps 1")
for count in 100, 1000:
    show(f"eval pretrained --count {count}")
for envs in 64, 640:
    show(f"train pointnav/ddppo --workers 1 --steps 1 --episodes houses:val --num-envs {envs}")
for size in 10**6, 10**7:
    show(f"train gym/ddqn --steps 3000 --ddqn.buffer-size {size}")
for triangles in TRIANGLES // 5, 2 * TRIANGLES:
    with tempfile.TemporaryDirectory() as folder:
        data = write_scan(Path(folder), triangles)
        flags = f"--episodes={data['episodes']}", f"--scenes={data['scenes']}"
        print(f"{triangles:,} triangles, ipk eval pretrained: {cost('eval pretrained', *flags)}")
        start = time.perf_counter()
        open_model(next(Path(folder).rglob("*.glb")))
        print(f"{triangles:,} triangles, reopened: {time.perf_counter() - start:.2f} s")
