# IPK with every part of the paper's method on: MBPO, fused with a prior.
extends: pointnav/mbpo
learner: ipk
prior: pretrained
ipk:
  intrinsic_reward: 0.1
  floor: 0.6
  kl_budget: 4
  distrust_budget: 4
  budget_steps: 50_000
