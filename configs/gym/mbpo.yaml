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
