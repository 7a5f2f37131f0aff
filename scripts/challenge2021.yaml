# @package _global_
# The protocol of the 2021 challenge: that of 2020, with the camera tilted down by 20 degrees.
defaults:
  - challenge2020
  - _self_

habitat:
  simulator:
    agents:
      main_agent:
        sim_sensors:
          rgb_sensor: &camera
            orientation: [-0.3490659, 0, 0]
          depth_sensor: *camera
