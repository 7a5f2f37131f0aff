# M-DSAC, fused with pure pursuit.
extends: tracking/mdsac
prior: rule
steps: 200_000
ipk:
  intrinsic_reward: 0
  floor: 0.4
  kl_budget: 3
  distrust_budget: 3
  budget_steps: 200_000
