# Does the prior help, and which parts of IPK matter? The settings come from the study `tuning`.
seeds: [20, 21, 22, 23, 24]
training:
  curve: {every: 10_000, also_at: [1000, 2000, 5000], count: 50, episodes: "houses:test", stop: rule}
evaluation: {episodes: "houses:test", stop: rule}
report:
  focus: IPK
  baseline: prior
  margin: 0.10
  figures:
    - [IPK, MBPO, DD-PPO trained on, DD-PPO, prior]
    - [IPK, MBPO, SAC, no fusion, residual, prior]
    - [IPK, MBPO, rule as prior, wrong prior]
    - [every part, no second experience, no intrinsic reward, fixed trust]
arms:
  DD-PPO:
    extends: pointnav/ddppo
    seeds: [20, 21]
    steps: 300_000
    workers: 1
    num_envs: 128
    log_every: 10_000
    curve: {every: 100_000, also_at: [50_000], count: 200}
  prior: {agent: DD-PPO, evaluation: {video: 3}}
  IPK: {extends: pointnav/ipk, prior: DD-PPO, curve.count: 200, evaluation: {video: 3}}
  MBPO: {extends: pointnav/mbpo, curve.count: 200, evaluation: {video: 3}}
  DD-PPO trained on:
    extends: pointnav/ddppo_finetune
    prior: DD-PPO
    curve: {every: 50_000, also_at: [10_000, 20_000], count: 200}
  prior with its own stop: {agent: DD-PPO, seeds: [20, 21], evaluation: {stop: own}}
  prior as a Gaussian: {extends: pointnav/ipk, prior: DD-PPO, seeds: [20, 21], steps: 0, curve: {every: 0, also_at: []}}
  no fusion:
    extends: pointnav/ipk
    prior: DD-PPO
    ipk: {combination: none, intrinsic_reward: 0}
    sac: {gamma: 0.95, target_entropy: -1}
  residual: {extends: pointnav/ipk, prior: DD-PPO, ipk: {combination: residual, intrinsic_reward: 0}}
  rule as prior: {extends: pointnav/ipk, prior: rule}
  wrong prior: {extends: pointnav/ipk, prior: DD-PPO, ipk.reverse: [1]}
  SAC: {extends: pointnav/sac}
  # IPK above is this one without its model.
  every part: &paper {extends: pointnav/ipk_paper, prior: DD-PPO, curve.count: 20}
  no second experience: {<<: *paper, ipk.second_experience: false}
  no intrinsic reward: {<<: *paper, ipk.intrinsic_reward: 0}
  fixed trust: {<<: *paper, ipk.trust: 1}
