# make demo: a briefly trained DD-PPO prior, IPK on top of it, and MBPO without it.
seeds: [0]
training:
  steps: 50_000
  curve: {every: 12_500, count: 200, stop: rule}
evaluation: {episodes: "houses:val", stop: rule, video: 2}
report: {focus: IPK, baseline: prior, margin: 0.10}
arms:
  prior:
    extends: pointnav/ddppo
    steps: 250_000
    log_every: 12_500
    curve: {every: 125_000, also_at: [50_000]}
  IPK: {extends: pointnav/ipk, prior: prior}
  MBPO: {extends: pointnav/mbpo}
  prior with its own stop:
    agent: prior
    evaluation: {stop: own, video: 0}
