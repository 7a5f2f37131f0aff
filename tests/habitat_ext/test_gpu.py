"""The GPU's renderer: on a GPU if there is one, and else in Numba's simulator of one."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest
import torch

from habitat_ext.episodes import read_episode_set
from habitat_ext.scenes import open_model
from habitat_ext.vector_env import PointNavVectorEnv
from tests.support.parity import RECORDINGS
from tests.support.rooms import write_room

pytest.importorskip("numba_cuda", reason="the extra cuda is not installed")
HOUSE = RECORDINGS / "episodes.json.gz", RECORDINGS
HAS_GPU = torch.cuda.is_available()
CAN_DRAW = HAS_GPU or "NUMBA_ENABLE_CUDASIM" in os.environ
needs_gpu = pytest.mark.skipif(not CAN_DRAW, reason="it runs within test_in_the_simulator")


@pytest.mark.skipif(CAN_DRAW, reason="the other tests run directly")
def test_in_the_simulator():
    command = [sys.executable, "-m", "pytest", __file__, "-n0", "-k", "drawn"]
    simulated = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    result = subprocess.run(command, env=simulated, capture_output=True, text=True)
    assert result.returncode == 0 and "skipped" not in result.stdout, result.stdout


@needs_gpu
@pytest.mark.parametrize("tensors", [False, True])
def test_two_scenes_are_drawn_as_on_the_cpu(tmp_path, tensors):
    camera = {"resolution": (72, 104) if HAS_GPU else (7, 10), "camera_tilt": -20 * tensors}
    cpu = PointNavVectorEnv(2, *HOUSE, **camera)
    gpu = PointNavVectorEnv(2, *HOUSE, backend="cuda", tensors=tensors, **camera)
    room = read_episode_set(*write_room(tmp_path, [(3, 0.2, 3)]).values(), None).find("room", 0)
    house = cpu.episode_set.of_scene("house")
    for episodes in [room, room], [house[int(tensors)], room]:  # the house finds no room
        ours, theirs = (env.reset(options={"episodes": episodes})[0] for env in (gpu, cpu))
        assert torch.is_tensor(ours["rgb"]) == tensors
        for name, tolerance in ("depth", 1e-4), ("rgb", 1):
            errors = torch.as_tensor(ours[name]).cpu().numpy() - theirs[name].astype(float)
            assert (abs(errors) <= tolerance).mean() > 0.99


@needs_gpu
def test_ddppo_learns_and_resumes_from_images_drawn_into_tensors(ipk):
    flags = "--backend cuda --workers 1 --num-envs 2 --ppo.rollout-steps 2 --task.max-steps 3"
    flags += f" --task.resolution 4 --device {'cuda' if HAS_GPU else 'cpu'} --out run --episodes"
    for steps in 4, 8:
        printed = ipk(
            f"train pointnav/ddppo --steps {steps} {flags}", HOUSE[0], "--scenes", HOUSE[1]
        )
    assert "step 8" in printed
    assert Path("run/agent.safetensors").exists()


def test_the_kernel_compiles_to_ptx(monkeypatch):
    from numba import cuda

    from habitat_ext.gpu.rays import draw_pixel

    h100 = SimpleNamespace(compute_capability=(9, 0))  # device functions ask the driver for it
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: h100)
    atlas = tuple(open_model(RECORDINGS / "house.glb"))
    indices = np.zeros((1, 5), np.int64), np.zeros(1, np.int64)
    images = (np.zeros((1, 1, 1, 1), kind) for kind in (np.uint8, np.float32))
    arguments = atlas, *indices, np.zeros((1, 4)), (0.0,) * 4, *images
    ptx, _ = cuda.compile_ptx(draw_pixel, tuple(map(numba.typeof, arguments)), cc=(9, 0))
    assert ".entry" in ptx


@pytest.mark.skipif(CAN_DRAW, reason="there is a GPU")
def test_without_a_gpu_the_backend_says_so(ipk):
    flags = "--episodes", HOUSE[0], "--scenes", HOUSE[1]
    assert "needs an NVIDIA GPU" in ipk("eval rule --backend cuda --out out", *flags, fails=True)
