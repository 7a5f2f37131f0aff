# @package _global_
# The protocol of the 2020 challenge, for habitat-lab 0.3. ipk-nav supplies the simulator type.
defaults:
  - challenge_pointnav
  - _self_

habitat:
  simulator:
    type: ChallengeSim-v0
    turn_angle: 30
    habitat_sim_v0: {allow_sliding: false}
    agents:
      main_agent:
        radius: 0.18
        height: 0.88
        sim_sensors:
          rgb_sensor:
            <<: &camera {width: 640, height: 360, hfov: 70, position: [0, 0.88, 0]}
            noise_model: GaussianNoiseModel
            noise_model_kwargs: {intensity_constant: 0.1}
          depth_sensor:
            <<: *camera
            min_depth: 0.1
            noise_model: RedwoodDepthNoiseModel
  task:
    goal_sensor_uuid: pointgoal
    lab_sensors:
      # habitat-lab 0.3 has no config for the sensor without GPS, so this one changes its type.
      pointgoal_with_gps_compass_sensor: {type: PointGoalSensor}
    measurements:
      success: {success_distance: 0.36}
