# SAC on a range scan and the goal. MBPO and IPK extend it, so that all three share these settings.
learner: sac
steps: 100_000
num_envs: 8
scene_steps: 200
threads: 1
task:
  resolution: 64
sac:
  hidden: [128, 128]
  twins: mean
  gamma: 0.97
  tau: 0.01
  start_temperature: 0.05
  temperature_learning_rate: 3.0e-3
  initial_steps: 2000
