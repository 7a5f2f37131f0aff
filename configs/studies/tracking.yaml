# Tracking: M-DSAC in five styles against its baselines, and with pure pursuit as its prior.
seeds: [0, 1, 2]
training:
  curve: {every: 30_000, count: 64}
evaluation: {episodes: final, env: "driving:Tracking-v0", num_envs: 250}
report:
  focus: fused M-DSAC
  baseline: M-DSAC
  margin: 0
  early_steps: 300_000
  shown: [success, collision, steady_error, tracking_error, least_clearance, time, return]
  figures: [[M-DSAC, fused M-DSAC, IPK, SAC, DSAC, the prior, MPC]]
arms:
  M-DSAC: {extends: tracking/mdsac, evaluation.video: 1}
  conservative: {agent: M-DSAC, evaluation.style: -100}
  style -50: {agent: M-DSAC, evaluation.style: -50}
  style +50: {agent: M-DSAC, evaluation.style: 50}
  aggressive: {agent: M-DSAC, evaluation.style: 100}
  without noise: {agent: M-DSAC, evaluation.tracking: {noise: false}}
  without obstacles: {agent: M-DSAC, evaluation.tracking: {obstacles: false}}
  without either: {agent: M-DSAC, evaluation.tracking: {noise: false, obstacles: false}}
  fused M-DSAC: {extends: tracking/mdsac_prior, evaluation.video: 1}
  IPK: {extends: tracking/ipk}
  DSAC: {extends: tracking/mdsac, mdsac.sigmas: [0, 0]}
  SAC: {extends: tracking/mdsac, learner: sac}
  pure pursuit: {agent: rule, seeds: [0], evaluation.video: 1}
  the prior: {agent: rule, seeds: [0], evaluation.controllers.pursuit.berth: 0.2}
  MPC: {agent: mpc, seeds: [0], evaluation.video: 1}
