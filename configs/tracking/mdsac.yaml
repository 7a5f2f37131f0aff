# M-DSAC with the best settings found. docs/driving.md gives the reasons.
extends: tracking/mdsac_paper
steps: 300_000
num_envs: 64
sac:
  gamma: 0.97
  twins: mean
  actor_learning_rate: 1.0e-3
  tau: 0.01
  start_temperature: 0.02
mdsac:
  sigmas: [-3.5, -0.4]
  clip: 30
  weighting: 0.8
