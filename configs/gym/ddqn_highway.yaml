# Double DQN on highway-env's junction, whose observation has a row for each car.
extends: gym/ddqn
env: highway_env:intersection-v0
ddqn:
  hidden: [64]
  pool_rows: true
  gamma: 0.9
  learning_rate: 5.0e-4
  batch_size: 64
  copy_every: 500
