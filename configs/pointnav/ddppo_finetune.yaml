# DD-PPO that starts from --prior, with settings for a few hundred thousand steps.
extends: pointnav/ddppo
prior: pretrained
steps: 500_000
workers: 1
scene_steps: 200
log_every: 10_000
ppo:
  gamma: 0.97
  gae_lambda: 0.8
  decay_steps: 500_000
