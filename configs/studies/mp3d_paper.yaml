# The paper's figure on Matterport3D: DD-PPO from scratch, MBPO, and IPK with that DD-PPO as prior.
seeds: [0, 1, 2]
training:
  curve:
    every: 10_000
    episodes: data/datasets/pointnav/mp3d/v1/val/val.json.gz
    stop: rule
evaluation:
  episodes: data/datasets/pointnav/mp3d/v1/val/val.json.gz
  stop: rule
  video: 2
report: {focus: IPK, baseline: DD-PPO}
arms:
  DD-PPO:
    extends: pointnav/mp3d_ddppo
    seeds: [0]
    curve: {every: 2_000_000, also_at: [10_000, 30_000, 100_000, 300_000, 1_000_000]}
  MBPO:
    extends: pointnav/mp3d_ipk
    learner: mbpo
  IPK:
    extends: pointnav/mp3d_ipk
    prior: DD-PPO
