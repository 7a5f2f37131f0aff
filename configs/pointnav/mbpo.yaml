# MBPO without a prior.
extends: pointnav/sac
learner: mbpo
model:
  members: 4
  elites: 3
  hidden: [64, 64]
  refit_every: 1000
  fit_steps: 50
  rollouts: 4000
  real_share: 0.8
