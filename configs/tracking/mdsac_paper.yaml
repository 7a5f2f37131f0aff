# M-DSAC with the paper's settings.
learner: mdsac
env: driving:Tracking-v0
steps: 800_000
num_envs: 32
threads: 1
log_every: 10_000
sac:
  hidden: [64, 64]
  batch_size: 256
  actor_learning_rate: 2.0e-3
  learning_rate: 1.0e-3
  temperature_learning_rate: 1.0e-3
  gamma: 0.99
  tau: 1.0e-3
  target_entropy: -1
  updates_per_step: 0.125
  initial_steps: 5000
