# IPK with pure pursuit as its prior. It has one style.
extends: tracking/mdsac_prior
learner: ipk
ipk:
  use_model: false
