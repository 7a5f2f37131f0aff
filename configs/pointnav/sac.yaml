# SAC on the navigator's state. MBPO and IPK extend it, so that all three share these settings.
learner: sac
steps: 100_000
num_envs: 32
scene_steps: 200
threads: 1
log_every: 2000
task:
  resolution: 64
sac:
  hidden: [64, 64]
  twins: mean
  gamma: 0.98
  tau: 0.02
  weight_decay: 0.3
  updates_per_step: 0.25
  start_temperature: 0.05
  temperature_learning_rate: 3.0e-3
  target_entropy: -2
  initial_steps: 3000
