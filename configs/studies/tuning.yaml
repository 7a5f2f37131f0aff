# Six settings for each method of the study `ablation`, on the tuning houses.
seeds: [100]
training: {steps: 40_000}
evaluation: {episodes: "houses:tuning", stop: rule}
arms:
  prior: {extends: pointnav/ddppo, steps: 300_000, workers: 1, num_envs: 128}

  IPK 1: &ipk
    extends: pointnav/ipk_paper
    prior: prior
    ipk.intrinsic_reward: 0
    ipk.floor: 0.6
    ipk.kl_budget: 4
    ipk.budget_steps: 20_000
    sac.gamma: 0.98
    sac.target_entropy: -1
  IPK 2: {<<: *ipk, ipk.kl_budget: 10}
  IPK 3: {<<: *ipk, ipk.kl_budget: 10, ipk.floor: 0.45}
  IPK 4: {<<: *ipk, ipk.intrinsic_reward: 0.1}
  IPK 5: {<<: *ipk, ipk.intrinsic_reward: 0.1, ipk.use_model: false, sac.gamma: 0.96}
  IPK 6: {<<: *ipk, ipk.intrinsic_reward: 0.1, ipk.use_model: false, ipk.budget_steps: 50_000}

  MBPO 1: &mbpo {extends: pointnav/mbpo, sac.gamma: 0.98, sac.target_entropy: -1}
  MBPO 2: {<<: *mbpo, sac.gamma: 0.95}
  MBPO 3: {<<: *mbpo, sac.target_entropy: -2}
  MBPO 4: {<<: *mbpo, sac.gamma: 0.95, sac.target_entropy: -0.3}
  MBPO 5: {<<: *mbpo, sac.gamma: 0.95, sac.target_entropy: -2}
  MBPO 6: {<<: *mbpo, sac.target_entropy: -3}

  no fusion 1: &unfused {<<: *ipk, ipk.combination: none}
  no fusion 2: {<<: *unfused, sac.gamma: 0.95}
  no fusion 3: {<<: *unfused, sac.target_entropy: -2}
  no fusion 4: {<<: *unfused, sac.gamma: 0.95, sac.target_entropy: -0.3}
  no fusion 5: {<<: *unfused, sac.gamma: 0.95, sac.target_entropy: -2}
  no fusion 6: {<<: *unfused, sac.gamma: 0.95, ipk.use_model: false}

  residual 1: &residual {<<: *ipk, ipk.combination: residual}
  residual 2: {<<: *residual, sac.gamma: 0.95}
  residual 3: {<<: *residual, sac.target_entropy: -2}
  residual 4: {<<: *residual, sac.gamma: 0.95, sac.target_entropy: -0.3}
  residual 5: {<<: *residual, sac.gamma: 0.95, sac.target_entropy: -2}
  residual 6: {<<: *residual, sac.target_entropy: -2, ipk.use_model: false}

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
  DD-PPO 5: {<<: *ddppo, ppo.decay_steps: 0}
  DD-PPO 6: {<<: *ddppo, scene_steps: 200, ppo.decay_steps: 500_000, ppo.decay_to: 0.1}
