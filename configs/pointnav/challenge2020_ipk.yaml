# IPK on the 2020 challenge's policy. Like that, it trains on small images with the true pose.
extends: pointnav/ipk
protocol: challenge2020
task: {resolution: [36, 64], gps: true, success_distance: 0.2}
