# DD-PPO for the 2020 challenge. It trains on small images with the true pose, which is 40 times as
# fast; `ipk eval` puts it under the whole protocol, where odometry takes the true pose's place.
extends: pointnav/ddppo
protocol: challenge2020
task: {resolution: [36, 64], gps: true, success_distance: 0.2}
