# Double DQN on any gymnasium task with discrete actions: give --env.
learner: ddqn
env: CartPole-v1
steps: 30_000
num_envs: 1
threads: 1
ddqn:
  exploration_steps: 5000
