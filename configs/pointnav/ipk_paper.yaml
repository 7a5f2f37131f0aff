# IPK with every part of the paper's method on.
extends: pointnav/ipk
ipk:
  use_model: true
  second_experience: true
  intrinsic_reward: 0.1
  trust: null
