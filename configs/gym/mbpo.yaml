# MBPO on any gymnasium task with continuous actions: give --env.
extends: gym/sac
learner: mbpo
steps: 4000
sac:
  updates_per_step: 10
model:
  members: 5
  elites: 3
  hidden: [128, 128, 128]
  learning_rate: 3.0e-3
  fit_steps: 500
  horizon: 3
  rollouts: 4000
  kept_fits: 2
  real_share: 0.5
