# Double DQN, fused with the gap-acceptance rule.
extends: left_turn/ddqn
prior: rule
ddqn:
  exploration_steps: 2000
  epsilon: 0.05
ipk:
  intrinsic_reward: 0
  floor: 0.9
  kl_budget: 3
  distrust_budget: 4
  budget_steps: 50_000
