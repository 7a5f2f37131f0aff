# Double DQN, fused with the gap-acceptance rule.
extends: left_turn/ddqn
prior: rule
ddqn:
  exploration_steps: 2000
ipk:
  intrinsic_reward: 0
  floor: 1.0
  kl_budget: 2
