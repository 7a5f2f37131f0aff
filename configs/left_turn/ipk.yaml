# IPK on continuous acceleration, with the gap-acceptance rule as its prior.
extends: left_turn/ddqn_prior
learner: ipk
left_turn:
  actions: continuous
sac:
  hidden: [64, 64]
  twins: mean
  weight_decay: 0.1
  updates_per_step: 0.125
  tau: 0.02
  start_temperature: 0.02
ipk:
  use_model: false
