# The 2020 challenge's policy, trained on with the camera tilted down as in 2021.
extends: pointnav/challenge2020_ddppo
protocol: challenge2021
prior: pretrained_challenge2020
steps: 1_500_000
ppo: {learning_rate: 1.0e-3, decay_steps: 1_500_000}
task: {resolution: [36, 64], gps: true, success_distance: 0.2}
