# The world changes under a good prior: `pretrained` learnt to slide along walls, and now cannot.
seeds: [20, 21, 22]
training: {steps: 100_000, task.sliding: false}
evaluation: {episodes: "houses:test", stop: rule, task.sliding: false}
report: {focus: IPK}
arms:
  with sliding: {agent: pretrained, seeds: [20], evaluation: {task.sliding: true}}
  prior: {agent: pretrained, seeds: [20]}
  IPK: {extends: pointnav/ipk, prior: pretrained}
  DD-PPO trained on: &on {extends: pointnav/ddppo_finetune, prior: pretrained, ppo.decay_steps: 130_000}
  DD-PPO trained on gently: {<<: *on, ppo.learning_rate: 4.0e-4}
