# IPK on continuous acceleration, with the gap-acceptance rule as its prior.
extends: left_turn/ddqn_prior
learner: ipk
left_turn:
  actions: continuous
sac:
  hidden: [64, 64]
  twins: mean
  updates_per_step: 0.25
  start_temperature: 0.02
ipk:
  use_model: false
