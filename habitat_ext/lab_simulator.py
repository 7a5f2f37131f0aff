"""Importing this gives habitat-lab the challenges' noisy actions, which its 0.3 releases lack."""

from typing import Any

import numpy as np
from habitat import registry
from habitat.sims.habitat_simulator.actions import HabitatSimActions
from habitat.sims.habitat_simulator.habitat_simulator import HabitatSim

from habitat_ext.habitat_config import SIMULATORS
from habitat_ext.habitat_noise import noisy_actions
from habitat_ext.navigation import clear_of_wall
from habitat_ext.task import Task


class ChallengeSim(HabitatSim):
    def create_sim_config(self, sensors: Any) -> Any:
        lab, configuration = self.habitat_config, super().create_sim_config(sensors)
        self._task = Task(
            forward_step=lab.forward_step_size, turn_angle=lab.turn_angle, **SIMULATORS[lab.type]
        )
        for name, action in noisy_actions(self._task).items():
            configuration.agents[0].action_space[HabitatSimActions[name]] = action
        return configuration

    def step_filter(self, start: Any, end: Any) -> Any:
        if not (self._task.sticky_walls or self.config.sim_cfg.allow_sliding):
            start = clear_of_wall(np.array(start), np.array(end))
        return super().step_filter(start, end)


for _name in SIMULATORS:
    registry.register_simulator(ChallengeSim, name=_name)
