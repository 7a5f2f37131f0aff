# M-DSAC, fused with pure pursuit.
extends: tracking/mdsac
prior: rule
controllers:
  pursuit: {berth: 0.2}  # wider than it needs alone, since exploration adds noise
ipk:
  intrinsic_reward: 0
  floor: 0.4
  kl_budget: 2.5
  distrust_budget: 4
  budget_steps: 200_000
