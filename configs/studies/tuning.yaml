# Four settings for each method of the study `ablation`, on the tuning houses.
seeds: [100]
training: {steps: 40_000}
evaluation: {episodes: "houses:tuning", stop: rule}
arms:
  prior: {extends: pointnav/ddppo, steps: 300_000, workers: 1, num_envs: 128}

  IPK 1: {extends: pointnav/ipk, prior: prior, ipk: {floor: 0.6, kl_budget: 4, distrust_budget: 4}}
  IPK 2: {extends: pointnav/ipk, prior: prior, ipk: {floor: 0.6, kl_budget: 10, distrust_budget: 4}}
  IPK 3: {extends: pointnav/ipk, prior: prior, ipk: {floor: 0.45, kl_budget: 10, distrust_budget: 4}}
  IPK 4: {extends: pointnav/ipk_paper, prior: prior, ipk: {floor: 0.6, kl_budget: 4, distrust_budget: 4}}

  MBPO 1: {extends: pointnav/mbpo, sac: {gamma: 0.98, target_entropy: -1}}
  MBPO 2: {extends: pointnav/mbpo, sac: {gamma: 0.95, target_entropy: -1}}
  MBPO 3: {extends: pointnav/mbpo, sac: {gamma: 0.98, target_entropy: -2}}
  MBPO 4: {extends: pointnav/mbpo, sac: {gamma: 0.95, target_entropy: -0.3}}

  no fusion 1: {extends: pointnav/ipk, prior: prior, ipk.combination: none, sac: {gamma: 0.98, target_entropy: -1}}
  no fusion 2: {extends: pointnav/ipk, prior: prior, ipk.combination: none, sac: {gamma: 0.95, target_entropy: -1}}
  no fusion 3: {extends: pointnav/ipk, prior: prior, ipk.combination: none, sac: {gamma: 0.98, target_entropy: -2}}
  no fusion 4: {extends: pointnav/ipk, prior: prior, ipk.combination: none, sac: {gamma: 0.95, target_entropy: -0.3}}

  residual 1: {extends: pointnav/ipk, prior: prior, ipk.combination: residual, sac: {gamma: 0.98, target_entropy: -1}}
  residual 2: {extends: pointnav/ipk, prior: prior, ipk.combination: residual, sac: {gamma: 0.95, target_entropy: -1}}
  residual 3: {extends: pointnav/ipk, prior: prior, ipk.combination: residual, sac: {gamma: 0.98, target_entropy: -2}}
  residual 4: {extends: pointnav/ipk, prior: prior, ipk.combination: residual, sac: {gamma: 0.95, target_entropy: -0.3}}

  DD-PPO 1: &ddppo
    extends: pointnav/ddppo
    prior: prior
    steps: 300_000
    workers: 1
    num_envs: 128
    ppo.decay_steps: 400_000
  DD-PPO 2: {<<: *ddppo, ppo.learning_rate: 4.0e-3, ppo.entropy_weight: 0.003}
  DD-PPO 3: {<<: *ddppo, num_envs: 64, scene_steps: 200, ppo.epochs: 4, ppo.learning_rate: 1.0e-3}
  DD-PPO 4: {<<: *ddppo, num_envs: 64, scene_steps: 200, ppo.gamma: 0.97, ppo.gae_lambda: 0.8}
