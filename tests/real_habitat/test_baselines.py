import subprocess
from dataclasses import asdict

import numpy as np
import pytest
import torch

from habitat_ext.task import GOAL
from habitat_ext.vector_env import PointNavVectorEnv
from ipk_lab.agents import build_agent
from ipk_lab.records import find_agent, stored_config
from tests.support.habitat_baselines import training_command
from tests.support.parity import RECORDINGS
from tests.support.published import write_published

Policy = pytest.importorskip(
    "habitat_baselines.rl.ddppo.policy", reason="habitat-baselines is not installed"
).PointNavResNetPolicy


def train_with_habitat_baselines(folder):
    camera = "habitat.simulator.agents.main_agent.sim_sensors"
    settings = {
        "habitat.dataset.data_path": RECORDINGS / "episodes.json.gz",
        "habitat.dataset.scenes_dir": RECORDINGS,
        "habitat.simulator.habitat_sim_v0.gpu_device_id": -1,
        "habitat_baselines.total_num_steps": 32,
        "habitat_baselines.num_checkpoints": 1,
        "habitat_baselines.rl.ppo.hidden_size": 64,
        **{
            f"{camera}.{kind}_sensor.{side}": 96
            for kind in ("rgb", "depth")
            for side in ("width", "height")
        },
    }
    command = training_command("pointnav/ppo_pointnav_example.yaml", settings)
    subprocess.run(command, cwd=folder, check=True)
    return folder / "data/new_checkpoints/latest.pth"


def their_spaces(side, sensors):
    from gym import spaces

    images = {
        "rgb": spaces.Box(0, 255, (side, side, 3), np.uint8),
        "depth": spaces.Box(0, 1, (side, side, 1)),
    }
    observed = {name: images[name] for name in sensors} | {GOAL: spaces.Box(-100, 100, (2,))}
    return spaces.Dict(observed), spaces.Discrete(4)


@torch.no_grad()
def assert_same_actions(path, theirs, steps):
    record = find_agent(str(path))
    config = stored_config(record)
    env = PointNavVectorEnv(1, RECORDINGS / "episodes.json.gz", RECORDINGS, **asdict(config.task))
    ours = build_agent(record, config, env, torch.device("cpu"))

    observation, state = env.reset(seed=0)[0], ours.initial_state(1)
    memory, last = torch.zeros(state["memory"].shape), torch.zeros(1, 1).long()
    for step in range(steps):
        seen = {name: torch.from_numpy(values) for name, values in observation.items()}
        result = theirs.eval().act(seen, memory, last, torch.tensor([[step > 0]]), True)
        thought, odds, state = ours.think(observation, state)
        assert odds.argmax() == result.actions.item()
        assert np.log(odds.max()) == pytest.approx(result.action_log_probs.item(), abs=1e-5)
        assert thought.value.item() == pytest.approx(result.values.item(), abs=1e-4)
        memory, last = result.rnn_hidden_states, torch.tensor([[1 + step % 2]])
        action, state = ours.execute(last[0].numpy(), observation, state)
        observation = env.step(action)[0]


def test_a_real_checkpoint_acts_here_as_there(tmp_path):
    path = train_with_habitat_baselines(tmp_path)
    content = torch.load(path, weights_only=False)
    theirs = Policy.from_config(content["config"], *their_spaces(96, ["rgb", "depth"]))
    theirs.load_state_dict(content["state_dict"])
    assert find_agent(str(path))["steps"] == 32
    assert_same_actions(path, theirs, 30)


@pytest.mark.parametrize(("sensors", "memory"), [(["depth"], 1024), ([], 512)])
def test_the_largest_and_the_blind_published_networks(tmp_path, sensors, memory):
    design = {"num_recurrent_layers": 2, "rnn_type": "LSTM", "backbone": "se_resneXt101"}
    theirs = Policy(*their_spaces(256, sensors), hidden_size=memory, **design)
    assert_same_actions(write_published(tmp_path / "a.pth", theirs.state_dict()), theirs, 4)
