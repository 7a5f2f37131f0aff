# @package _global_
# The standard PointNav protocol on the challenge's files, for habitat-lab 0.3.
defaults:
  - /benchmark/nav/pointnav: pointnav_gibson
  - _self_

habitat:
  simulator:
    agents:
      main_agent:
        sim_sensors:
          rgb_sensor: &camera
            width: ${oc.decode:${oc.env:CHALLENGE_RESOLUTION,256}}
            height: ${.width}
          depth_sensor: *camera
    habitat_sim_v0:
      gpu_device_id: ${oc.decode:${oc.env:HABITAT_GPU,-1}}
  dataset:
    split: ${oc.env:CHALLENGE_SPLIT,val_mini}
    data_path: ${oc.env:CHALLENGE_EPISODES,'habitat-challenge-data/pointgoal_gibson_v2/{split}/{split}.json.gz'}
    scenes_dir: ${oc.env:CHALLENGE_SCENES,habitat-challenge-data/data/scene_datasets}
