# Our side of benchmarks/highway.py, which sets Stable-Baselines3's DQN beside it.
seeds: [0, 1, 2]
evaluation: {count: 1000, num_envs: 1}
arms:
  Double DQN: {extends: gym/ddqn_highway}
