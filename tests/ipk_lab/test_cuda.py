"""Every learner on a real GPU, and what can be known of its CUDA graphs without one."""

import math
from pathlib import Path

import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from ipk import checkpoint, graphs
from ipk_lab.run_folder import read_metrics
from tests.support.parity import RECORDINGS

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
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


class Traced:
    """Like a CUDA graph, it repeats tensor operations, skips Python and cannot read values."""

    replays = 0

    def __init__(self, function, inputs):
        self.function, self.trace = function, None
        self.kept = [leaf.clone() for leaf in tree_leaves(inputs) if torch.is_tensor(leaf)]

    def replay(self, inputs):
        leaves, layout = tree_flatten(inputs)
        tensors = list(
            map(torch.Tensor.copy_, self.kept, filter(torch.is_tensor, leaves), strict=True)
        )
        if self.trace:
            Traced.replays += 1
            with torch.no_grad():
                outputs = tree_unflatten(self.trace(*tensors), tree_flatten(self.first)[1])
            return graphs._copied(outputs)

        def flat(*given):
            given = iter(given)
            filled = [next(given) if torch.is_tensor(leaf) else leaf for leaf in leaves]
            self.first = self.function(*tree_unflatten(filled, layout))
            return tree_leaves(self.first)

        self.trace = make_fx(flat)(*tensors)
        return graphs._copied(self.first)


# On a CPU the ResNet calls Numba, which a trace cannot see.
@pytest.mark.parametrize("train", sorted(set(RUNS) - {"ddppo_resnet"}), indirect=True)
def test_what_is_graphed_can_be_replayed(train, monkeypatch):
    monkeypatch.setattr(torch.compiler, "is_compiling", lambda: True)  # a trace cannot see Numba
    train("--steps 128 --out plain")
    call, gpu = graphs.Graphed.__call__, torch.device("cuda")
    monkeypatch.setattr(graphs.Graphed, "__call__", lambda self, _, *rest: call(self, gpu, *rest))
    monkeypatch.setattr(graphs, "_Recording", Traced)
    monkeypatch.setattr(Traced, "replays", 0)
    train("--steps 128 --out traced")
    assert Traced.replays > 10
    torch.testing.assert_close(weights("traced"), weights("plain"), atol=1e-4, rtol=0)


@needs_gpu
def test_graphs_change_nothing(train, monkeypatch):
    replays, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda self: replays.append(replay(self)))
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    train("--device cuda --steps 256 --out graphed")
    assert len(replays) > 20
    monkeypatch.setattr("ipk.graphs.WARM_UP_CALLS", math.inf)
    train("--device cuda --steps 256 --out plain")
    torch.testing.assert_close(weights("graphed"), weights("plain"), atol=1e-4, rtol=0)


@needs_gpu
def test_a_run_goes_on_on_the_other_device(train):
    before = torch.zeros(())
    for steps, device in (128, "cuda"), (256, "cpu"), (384, "cuda"):
        train(f"--device {device} --steps {steps} --out run")
        assert not weights("run").equal(before)
        before = weights("run")
    assert [line["steps"] for line in read_metrics(Path("run"))] == [128, 256, 384]


@needs_gpu
@pytest.mark.parametrize("name", ["ddppo", "ipk"])
def test_resuming_is_exact(ipk, name):
    for steps, out in (384, "whole"), (256, "halves"), (384, "halves"):
        ipk(f"train {RUNS[name]} --device cuda --steps {steps} --out {out}")
    assert weights("whole").equal(weights("halves"))
