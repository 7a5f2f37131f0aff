# M-DSAC, fused with pure pursuit.
extends: tracking/mdsac
prior: rule
ipk:
  intrinsic_reward: 0
  floor: 0.6
  kl_budget: 4
  distrust_budget: 4
  budget_steps: 100_000
