"""Every learner on a real GPU."""

import math
from pathlib import Path

import pytest
import torch

from ipk import checkpoint
from ipk_lab.run_folder import read_metrics
from tests.support.parity import RECORDINGS

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
HOUSE = f"--episodes {RECORDINGS}/episodes.json.gz --scenes {RECORDINGS}"
POINTNAV = f"{HOUSE} --num-envs 4 --task.max-steps 30 --task.resolution 64"
DDPPO = f"{POINTNAV} --workers 1 --ppo.rollout-steps 16"
SAC = "--sac.initial-steps 64 --sac.batch-size 32 --sac.updates-per-step 0.5"
MBPO = f"{SAC} --model.refit-every 80 --model.fit-steps 8 --model.rollouts 100"
RUNS = {
    "ddppo": f"pointnav/ddppo {DDPPO}",
    "ddppo_resnet": f"pointnav/mp3d_ddppo {DDPPO} --network.encoder resnet18 --backend cuda",
    "ipk": f"pointnav/ipk_paper {POINTNAV} {MBPO}",
    "sac": f"pointnav/sac {POINTNAV} {SAC} --task.actions continuous --sac.hidden [256,256]",
    "mbpo": f"gym/mbpo {MBPO}",
    "ddqn": "gym/ddqn --ddqn.initial-steps 64 --ddqn.lookahead 3 --ddqn.copy-every 20",
    "fused_ddqn": "gym/ddqn --ddqn.initial-steps 64 --prior prior.py:push",
    "mdsac": f"tracking/mdsac_prior {SAC}",
}


def weights(folder):
    saved = checkpoint.load(Path(folder, "agent.safetensors"))["agent"]["weights"]
    return torch.cat([part.flatten().float() for part in saved.values()])


@pytest.fixture(params=RUNS)
def train(request, ipk):
    Path("prior.py").write_text("def push(observation):\n    return int(observation[2] > 0)\n")
    return lambda flags: ipk(f"train {RUNS[request.param]} --log-every 128 {flags}")


def test_graphs_change_nothing(train, monkeypatch):
    replays, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda self: replays.append(replay(self)))
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    train("--device cuda --steps 256 --out graphed")
    assert len(replays) > 20
    monkeypatch.setattr("ipk.graphs.WARM_UP_CALLS", math.inf)
    train("--device cuda --steps 256 --out plain")
    torch.testing.assert_close(weights("graphed"), weights("plain"), atol=1e-4, rtol=0)


def test_a_run_goes_on_on_the_other_device(train):
    before = torch.zeros(())
    for steps, device in (128, "cuda"), (256, "cpu"), (384, "cuda"):
        train(f"--device {device} --steps {steps} --out run")
        assert not weights("run").equal(before)
        before = weights("run")
    assert [line["steps"] for line in read_metrics(Path("run"))] == [128, 256, 384]


@pytest.mark.parametrize("name", ["ddppo", "ipk"])
def test_resuming_is_exact(ipk, name):
    for steps, out in (384, "whole"), (256, "halves"), (384, "halves"):
        ipk(f"train {RUNS[name]} --device cuda --steps {steps} --out {out}")
    assert weights("whole").equal(weights("halves"))
