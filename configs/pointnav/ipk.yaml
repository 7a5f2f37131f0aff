# IPK: MBPO, fused with a prior. Habitat's dense reward needs no intrinsic one.
extends: pointnav/mbpo
learner: ipk
prior: pretrained
ipk:
  intrinsic_reward: 0
  kl_budget: 0.7
  distrust_budget: 2
  budget_steps: 30_000
