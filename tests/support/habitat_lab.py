"""habitat-lab's own environment, set up for one of our tasks."""

import math

import habitat
from habitat.config import default_structured_configs as configs
from omegaconf import OmegaConf


def lab_config(task, episodes, scenes):
    config = habitat.get_config("benchmark/nav/pointnav/pointnav_habitat_test.yaml")
    with habitat.config.read_write(config):
        lab = config.habitat
        lab.dataset.data_path, lab.dataset.scenes_dir = str(episodes), str(scenes)
        lab.environment.max_episode_steps = task.max_steps
        lab.environment.iterator_options.shuffle = False
        lab.simulator.habitat_sim_v0.gpu_device_id = -1
        lab.simulator.habitat_sim_v0.allow_sliding = task.sliding
        for camera in lab.simulator.agents.main_agent.sim_sensors.values():
            camera.height, camera.width = task.image_size
            camera.hfov, camera.position[1] = int(task.hfov), task.camera_height
            camera.orientation[0] = math.radians(task.camera_tilt)
        lab.task.measurements.soft_spl = configs.SoftSPLMeasurementConfig()
        if task.actions == "continuous":
            lab.task.actions = {"velocity_control": configs.VelocityControlActionConfig()}
    return config


def write_lab_config(path, task, episodes, scenes):
    OmegaConf.save(lab_config(task, episodes, scenes), path, resolve=True)
    return path
