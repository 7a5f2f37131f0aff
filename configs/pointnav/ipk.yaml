# IPK: MBPO, fused with a prior. Habitat's dense reward needs no intrinsic one.
extends: pointnav/mbpo
learner: ipk
prior: pretrained
ipk:
  intrinsic_reward: 0
  floor: 0.6
  kl_budget: 4
  distrust_budget: 4
  budget_steps: 20_000
