# Double DQN with prioritised replay, in the left turn.
learner: ddqn
env: driving:LeftTurn-v0
steps: 100_000
num_envs: 1
threads: 1
log_every: 2000
ddqn:
  updates_per_step: 0.5
