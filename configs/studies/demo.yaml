# make demo: a briefly trained DD-PPO prior, IPK on top of it, and MBPO without it.
seeds: [0]
training:
  curve: {every: 5000, count: 200, stop: rule}
evaluation: {episodes: "houses:val", stop: rule, video: 2}
arms:
  prior:
    extends: pointnav/ddppo
    steps: 200_000
    log_every: 20_000
    curve: {every: 40_000}
  IPK:
    extends: pointnav/ipk
    prior: prior
    steps: 25_000
  MBPO:
    extends: pointnav/mbpo
    steps: 25_000
