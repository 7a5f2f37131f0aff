# SAC on any gymnasium task with continuous actions: give --env.
learner: sac
env: Pendulum-v1
steps: 20_000
num_envs: 1
threads: 1
sac:
  hidden: [128, 128]
  initial_steps: 400
  gamma: 0.98
