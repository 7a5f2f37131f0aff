# A check of the learners on gymnasium's Pendulum-v1, which counts as solved above a return of -200.
seeds: [0, 1, 2]
training:
  curve: {every: 250, count: 64}
evaluation: {count: 200}
arms:
  SAC: {extends: gym/sac, steps: 5000}
  MBPO: {extends: gym/mbpo, steps: 2500}
