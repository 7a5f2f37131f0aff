# The left turn: Double DQN against its baselines, with the rule as its prior, and on new junctions.
seeds: [0, 1, 2]
evaluation: {episodes: test, env: "driving:LeftTurn-v0"}
report:
  focus: fused DDQN
  baseline: Double DQN
  margin: 0
  early_steps: 100_000
  shown: [success, collision, time_to_cross, forced_braking, violations, jerk, return]
  figures: [[Double DQN, fused DDQN, rule, MPC]]
arms:
  Double DQN:
    extends: left_turn/ddqn
    curve: &curve {every: 20_000, also_at: [5000, 10_000], count: 120}
    evaluation.video: 1
  fused DDQN: {extends: left_turn/ddqn_prior, curve: *curve, evaluation.video: 1}
  rule: &rule {agent: rule, seeds: [0], evaluation.left_turn.actions: continuous}
  rule at 1000 ms: {<<: *rule, evaluation.controllers.gap_rule.critical_gap: 1}
  rule at 1250 ms: {<<: *rule, evaluation.controllers.gap_rule.critical_gap: 1.25}
  rule at 2000 ms: {<<: *rule, evaluation.controllers.gap_rule.critical_gap: 2}
  never yielding: {<<: *rule, evaluation.controllers.gap_rule.critical_gap: -100}
  the prior: {agent: rule, seeds: [0]}
  MPC: {agent: mpc, seeds: [0]}
  IPK: {extends: left_turn/ipk}
  DQN: {extends: left_turn/ddqn, ddqn: {double: false, prioritised: false}}
  tabular: {extends: left_turn/ddqn, learner: tabular, ddqn.learning_rate: 0.15}
  Double DQN on skewed: {agent: Double DQN, evaluation: &skewed {left_turn.junctions: [skewed]}}
  fused DDQN on skewed: {agent: fused DDQN, evaluation: *skewed}
  rule on skewed: {<<: *rule, evaluation: *skewed}
  fused DDQN in town: {agent: fused DDQN, evaluation: {left_turn.junctions: [town], count: 100, video: 1}}
