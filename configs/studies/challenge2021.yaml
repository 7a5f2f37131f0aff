# Under the 2021 challenge's protocol, what does the lack of GPS cost, and what does IPK add?
seeds: [0]
evaluation: {episodes: "houses:test", count: 500, num_envs: 8, stop: rule}
report: {focus: IPK, baseline: odometry}
arms:
  odometry: {agent: &policy pretrained_challenge2021}
  IPK: {extends: pointnav/challenge2021_ipk}
  true pose: {agent: *policy, evaluation: {task.gps: true}}
  dead reckoning: {agent: *policy, evaluation: {senses.odometry: dead_reckoning}}
