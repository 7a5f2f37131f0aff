# Double DQN with prioritised replay, in the left turn.
learner: ddqn
env: driving:LeftTurn-v0
steps: 100_000
num_envs: 8
threads: 1
log_every: 2000
ddqn:
  hidden: [64, 64]
  lookahead: 3
  weight_decay: 0.1
  batch_size: 256
  updates_per_step: 0.25
