"""DD-PPO's steps a second with the paper's settings: 4 environments, 128 steps, 2 x 2 updates."""

import re
import subprocess
import tempfile
from datetime import datetime

from benchmarks.work.timing import their_environment, training_rate
from tests.support.habitat_baselines import training_command

ROLLOUT = 4 * 128


def ours(data, encoder, resolution, updates, mixed):
    settings = {"network.encoder": encoder, "task.resolution": resolution, "mixed_precision": mixed}
    return training_rate("pointnav/mp3d_ddppo", updates * ROLLOUT, ROLLOUT, data | settings)


def their_command(data, encoder, resolution, sensors=("rgb", "depth"), **more):
    """`more` holds options below `habitat_baselines`."""
    agent = "habitat.simulator.agents.main_agent"
    settings = {
        "habitat.dataset.data_path": data["episodes"],
        "habitat.dataset.scenes_dir": data["scenes"],
        "habitat.dataset.content_scenes": data.get("only_scenes", ["*"]),
        "habitat.simulator.habitat_sim_v0.gpu_device_id": -1,
    }
    trainer = {"log_interval": 1, "num_checkpoints": -1, "checkpoint_interval": 10**6}
    trainer["force_torch_single_threaded"] = False  # its default suits a GPU
    trainer |= {"rl.ddppo.backbone": encoder, "rl.ddppo.distrib_backend": "GLOO"} | more
    settings |= {f"habitat_baselines.{name}": value for name, value in trainer.items()}
    for kind in sensors:
        camera = f"{agent}.sim_sensors.{kind}_sensor"
        settings |= {f"{camera}.{side}": resolution for side in ("width", "height")}
    command = training_command("pointnav/ddppo_pointnav.yaml", settings)
    return command + [f"~{agent}.sim_sensors.rgb_sensor"] * ("rgb" not in sensors)


def habitat_baselines(data, encoder, resolution, updates):
    command = their_command(data, encoder, resolution, total_num_steps=(1 + updates) * ROLLOUT)
    with tempfile.TemporaryDirectory() as folder:
        log = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, env=their_environment()
        ).stderr
    stamps = re.findall(r"^(\S+ \S+) update: ", log, re.MULTILINE)
    if len(stamps) != 1 + updates:
        raise RuntimeError(f"habitat-baselines failed:\n{log[-3000:]}")
    first, *_, last = (datetime.strptime(each, "%Y-%m-%d %H:%M:%S,%f") for each in stamps)
    return updates * ROLLOUT / (last - first).total_seconds()
