# IPK on the 2021 challenge's policy.
extends: pointnav/challenge2020_ipk
protocol: challenge2021
task: {resolution: [36, 64], gps: true, success_distance: 0.2}
