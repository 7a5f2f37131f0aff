import json
from pathlib import Path

import numpy as np
import pytest
import torch

from baselines.ddppo.foreign import import_checkpoint
from baselines.ddppo.policy import ActorCritic, PolicyAgent
from habitat_ext.task import GOAL
from ipk.errors import UsageError
from tests.support.published import blind_tensors, seeded_tensors, write_published


def outputs(path, inputs):
    task, config, weights, _ = import_checkpoint(path)
    agent = PolicyAgent(ActorCritic(task, config), task)
    agent.network.load_state_dict(weights)
    rows = []
    for step, starts in enumerate(inputs["episode_start"]):
        if starts or not step:
            state = agent.initial_state(1)
        state["last_primitive"][:] = 0 if starts else inputs["previous_action"][step] + 1
        seen = {name: inputs[name][step : step + 1] for name in ("rgb", "depth", GOAL)}
        result, _, state = agent.think(seen | {"depth": seen["depth"].astype("f4")}, state)
        rows.append([*result.logits[0].tolist(), result.value.item()])
    return np.array(rows)


@pytest.mark.parametrize("name", ["resnet50_rgbd", "se_resneXt50_depth", "resnet18_rgb"])
def test_policies_match_habitat_baselines(reference, tmp_path, name):
    recorded = json.loads((reference / "recordings/ddppo_policies.json").read_text())[name]
    inputs = dict(np.load(reference / "recordings/ddppo_policies.inputs.npz"))
    expected = np.column_stack([recorded["logits"], recorded["values"]])
    tensors = seeded_tensors(recorded["tensors"])
    torch.save({"state_dict": tensors}, tmp_path / "new.pth")
    assert outputs(tmp_path / "new.pth", inputs) == pytest.approx(expected, abs=1e-4)

    if len(recorded["channel_order"]) == 2:  # the same policy, with RGB stacked before depth
        for key, tensor in tensors.items():
            if key.endswith(("conv1.0.weight", "._mean", "._var")):
                tensors[key] = tensor.roll(-1, 1)
    published = write_published(tmp_path / "published.pth", tensors)
    assert outputs(published, inputs) == pytest.approx(expected, abs=1e-4)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("zipped", [True, False])
def test_no_pickled_code_runs(tmp_path, zipped):
    content = {"state_dict": blind_tensors(), "model_args": Trap(tmp_path / "ran")}
    torch.save(content, tmp_path / "a.pth", _use_new_zipfile_serialization=zipped)
    imported = import_checkpoint(tmp_path / "a.pth")
    assert (imported.network.rnn, imported.network.memory, imported.task.sensors) == ("gru", 16, ())
    assert not (tmp_path / "ran").exists()
    torch.load(tmp_path / "a.pth", weights_only=False)
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("zipped", [True, False])
def test_damaged_files_are_refused_or_whole(tmp_path, zipped):
    path, random, refused = tmp_path / "a.pth", np.random.default_rng(0), 0
    torch.save({"state_dict": blind_tensors(2)}, path, _use_new_zipfile_serialization=zipped)
    content = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(200):
        damaged = content.copy()
        damaged[random.integers(len(content), size=2)] = random.integers(256, size=2)
        path.write_bytes(damaged[: random.choice([len(content), random.integers(len(content))])])
        try:
            assert len(import_checkpoint(path).weights) == len(blind_tensors())
        except UsageError:
            refused += 1
    assert 100 < refused < 200


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"net.gps_embedding.weight": torch.ones(32, 2)}, "gps_embedding"),
        ({"action_distribution.linear.bias": torch.ones(6)}, "actor.bias"),
        ({"critic.fc.bias": torch.tensor([torch.nan])}, "not finite"),
    ],
)
def test_loading_is_strict(tmp_path, change, message):
    with pytest.raises(UsageError, match=message):
        import_checkpoint(write_published(tmp_path / "a.pth", blind_tensors() | change))


def test_such_a_file_is_an_agent_and_a_prior(ipk):
    write_published("blind.pth", blind_tensors())
    assert "spl" in ipk("eval blind.pth --episodes houses:val:1 --count 2 --out out")
    for preset in "ipk", "ddppo":
        small = "--episodes houses:train:2 --workers 1 --num-envs 2 --steps 64"
        ipk(f"train pointnav/{preset} --prior blind.pth {small} --out {preset}")
    Path("blind.pth").unlink()
    for run in "ipk", "ddppo":
        assert "spl" in ipk(f"eval {run} --episodes houses:val:1 --count 1 --out out")
