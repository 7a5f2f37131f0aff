# The paper's prior: DD-PPO with a ResNet50 on Matterport3D RGB-D. The ppo defaults are DD-PPO's.
learner: ddppo
steps: 70_000_000
episodes: data/datasets/pointnav/mp3d/v1/train/train.json.gz
scenes: data/scene_datasets
scene_steps: 10_000
num_envs: 4
log_every: 10_000
save_seconds: 600
task:
  resolution: 256
network:
  encoder: resnet50
  width: 512
  memory: 512
  layers: 2
