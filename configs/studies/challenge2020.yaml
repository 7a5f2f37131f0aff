# Under the 2020 challenge's protocol, what does the lack of GPS cost, and what does IPK add?
seeds: [0]
evaluation: {episodes: "houses:test", count: 500, num_envs: 8, stop: rule}
report: {focus: IPK, baseline: odometry}
arms:
  odometry: {agent: &policy pretrained_challenge2020}
  IPK: {extends: pointnav/challenge2020_ipk}
  true pose: {agent: *policy, evaluation: {task.gps: true}}
  dead reckoning: {agent: *policy, evaluation: {senses.odometry: dead_reckoning}}
  odometry without walls: {agent: *policy, evaluation: {senses.odometry: no_walls}}
  sticky walls: {agent: *policy, evaluation: {task.sticky_walls: true, count: 100}}
