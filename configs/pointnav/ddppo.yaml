# DD-PPO with the compact RGB-D network, for a CPU.
learner: ddppo
steps: 6_000_000
workers: 2
num_envs: 64
scene_steps: 1000
log_every: 50_000
task:
  resolution: 64
ppo:
  rollout_steps: 32
  optimiser: muon
  learning_rate: 2.0e-3
  decay_steps: 6_000_000
  gae_lambda: 0.9
  clip_value: false
  max_gradient_norm: 0.5
  normalise_advantages: true
