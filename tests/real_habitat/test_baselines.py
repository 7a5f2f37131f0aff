import subprocess
import sys

import numpy as np
import pytest
import torch

from habitat_ext.task import GOAL
from habitat_ext.vector_env import PointNavVectorEnv
from ipk_lab.agents import build_agent, find_agent, stored_config
from tests.support.parity import RECORDINGS

pytest.importorskip("habitat_baselines", reason="habitat-baselines is not installed")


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
    command = [sys.executable, "-m", "habitat_baselines.run"]
    command += ["--config-name=pointnav/ppo_pointnav_example.yaml"]
    subprocess.run([*command, *(f"{k}={v}" for k, v in settings.items())], cwd=folder, check=True)
    return folder / "data/new_checkpoints/latest.pth"


def their_policy(path):
    from gym import spaces
    from habitat_baselines.rl.ddppo.policy import PointNavResNetPolicy

    content = torch.load(path, weights_only=False)
    observed = {
        "rgb": spaces.Box(0, 255, (96, 96, 3), np.uint8),
        "depth": spaces.Box(0, 1, (96, 96, 1)),
        GOAL: spaces.Box(-100, 100, (2,)),
    }
    policy = PointNavResNetPolicy.from_config(
        content["config"], spaces.Dict(observed), spaces.Discrete(4)
    )
    policy.load_state_dict(content["state_dict"])
    return policy.eval()


@torch.no_grad()
def test_a_real_checkpoint_acts_here_as_there(tmp_path):
    path = train_with_habitat_baselines(tmp_path)
    record, theirs = find_agent(str(path)), their_policy(path)
    config = stored_config(record)
    assert (record["steps"], config.task.image_size) == (32, (96, 96))
    env = PointNavVectorEnv(1, RECORDINGS / "episodes.json.gz", RECORDINGS, resolution=96)
    ours = build_agent(record, config, env, torch.device("cpu"))

    observation, state = env.reset(seed=0)[0], ours.initial_state(1)
    memory, last = torch.zeros(1, theirs.num_recurrent_layers, 64), torch.zeros(1, 1).long()
    for step in range(30):
        seen = {name: torch.from_numpy(values) for name, values in observation.items()}
        result = theirs.act(seen, memory, last, torch.tensor([[step > 0]]), deterministic=True)
        thought, odds, state = ours.think(observation, state)
        assert odds.argmax() == result.actions.item()
        assert np.log(odds.max()) == pytest.approx(result.action_log_probs.item(), abs=1e-5)
        assert thought.value.item() == pytest.approx(result.values.item(), abs=1e-4)
        memory, last = result.rnn_hidden_states, torch.tensor([[1 + step % 2]])
        action, state = ours.execute(last[0].numpy(), observation, state)
        observation = env.step(action)[0]
