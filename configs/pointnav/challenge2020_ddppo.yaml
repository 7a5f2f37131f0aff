# DD-PPO for the 2020 challenge. It trains on small images with the true pose, which is far faster;
# `ipk eval` puts it under the whole protocol, where odometry takes the true pose's place.
extends: pointnav/ddppo
protocol: challenge2020
workers: 1
num_envs: 128
task: {resolution: [36, 64], gps: true, success_distance: 0.2}
