# The paper's IPK on Matterport3D. Give --prior: a run of pointnav/mp3d_ddppo, or DD-PPO's weights.
extends: pointnav/ipk_paper
prior: null
episodes: data/datasets/pointnav/mp3d/v1/train/train.json.gz
scenes: data/scene_datasets
scene_steps: 2000
task:
  resolution: 256
