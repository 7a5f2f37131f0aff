# A reward for success alone, which is the paper's reason for the intrinsic reward.
seeds: [20, 21, 22]
training:
  steps: 40_000
  task.reward: success
  curve: {every: 20_000, also_at: [5000, 10_000], count: 50, episodes: "houses:test", stop: rule}
evaluation: {episodes: "houses:test", stop: rule, count: 500}
report: {focus: IPK, baseline: prior, margin: 0.10}
arms:
  prior: {agent: half_trained, seeds: [20]}
  IPK: {extends: pointnav/ipk, prior: half_trained}
  MBPO: {extends: pointnav/mbpo}
  no intrinsic reward: {extends: pointnav/ipk, prior: half_trained, ipk.intrinsic_reward: 0}
